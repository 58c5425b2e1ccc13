// Short tones, each a list of frequencies.

const TONES = { good: [880, 1320], bad: [220, 180], warn: [520] };
const NOTE_S = 0.12;
const BUZZER_HZ = 2000;
let audio, stopBeep;

export function play(tone) {
  TONES[tone]?.forEach((frequency, index) => note(frequency, index * NOTE_S, NOTE_S));
}

// In place of any beep that is still sounding.
export function beep(seconds) {
  stopBeep?.();
  stopBeep = seconds ? note(BUZZER_HZ, 0, seconds) : undefined;
}

function note(frequency, afterS, seconds) {
  audio ??= new AudioContext();
  // Notes queued while the browser holds sound back would all play later, for someone else.
  if (audio.state !== "running") return void audio.resume();
  const [oscillator, volume] = [new OscillatorNode(audio, { frequency }), new GainNode(audio, { gain: 0.2 })];
  oscillator.connect(volume).connect(audio.destination);
  oscillator.start(audio.currentTime + afterS);
  oscillator.stop(audio.currentTime + afterS + seconds);
  return () => oscillator.stop();
}
