// Short tones, each a list of frequencies.

const TONES = { good: [880, 1320], bad: [220, 180], warn: [520] };
const NOTE_S = 0.12;
let audio;

export function play(tone) {
  audio ??= new AudioContext();
  // Notes queued while the browser holds sound back would all play later, for someone else.
  if (audio.state !== "running") return void audio.resume();
  TONES[tone].forEach((frequency, index) => {
    const [oscillator, volume] = [new OscillatorNode(audio, { frequency }), new GainNode(audio, { gain: 0.2 })];
    oscillator.connect(volume).connect(audio.destination);
    oscillator.start(audio.currentTime + index * NOTE_S);
    oscillator.stop(audio.currentTime + (index + 1) * NOTE_S);
  });
}
