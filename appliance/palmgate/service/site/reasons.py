"""The log's reasons in words. Those that programs act on are stored as codes."""

import json
from contextlib import suppress
from functools import lru_cache

from palmgate.access.door import DoorEvent
from palmgate.access.policy import Denial
from palmgate.phrases import joined, say, translated, unpacked
from palmgate.recognition.decision import RejectReason
from palmgate.store.audit import Event
from palmgate.vision.retry import RetryReason

DURESS, UPDATING = "duress", "updating"
MEANS_JOINT = " and "

HANDS: dict[str, str] = {
    "left": say("left_hand", "left hand"),
    "right": say("right_hand", "right hand"),
}
_MEANS: dict[str, str] = {
    "hand": say("means_hand", "hand"),
    "card": say("means_card", "card"),
    "ID": say("means_id", "ID"),
    "PIN": say("means_pin", "PIN"),
}
CODED_REASONS: dict[str, str] = {
    Denial.LOCKDOWN: say("log_lockdown", "the door is in lockdown"),
    Denial.SUSPENDED: say("log_suspended", "they are suspended"),
    Denial.NOT_YET_VALID: say("log_not_yet_valid", "their access has not begun"),
    Denial.EXPIRED: say("log_expired", "their access has ended"),
    Denial.USED_UP: say("log_used_up", "their pass is used up"),
    Denial.NOT_THIS_DOOR: say("log_not_this_door", "none of their groups grants this door"),
    Denial.OUT_OF_TOUCH: say(
        "log_out_of_touch", "the door has been out of touch with the hub for too long"
    ),
    Denial.PASSBACK: say("log_passback", "they have come in already"),
    Denial.CLOCK_UNTRUSTED: say("log_clock_untrusted", "the clock is not trusted"),
    Denial.OUTSIDE_HOURS: say("log_outside_hours", "outside their hours"),
    Denial.HAND_REQUIRED: say("log_hand_required", "their hand is needed"),
    Denial.ID_REQUIRED: say("log_id_required", "no ID was given"),
    Denial.UNKNOWN_ID: say("log_unknown_id", "nobody has that ID"),
    Denial.UNKNOWN_CARD: say("log_unknown_card", "nobody has that card"),
    Denial.NO_PIN: say("log_no_pin", "they have no PIN"),
    Denial.WRONG_PIN: say("log_wrong_pin", "wrong PIN"),
    Denial.PIN_NOT_ENTERED: say("log_pin_not_entered", "no PIN was entered"),
    Denial.LOCKED_OUT: say("log_locked_out", "paused after too many tries"),
    Denial.NO_CARD: say("log_no_card", "they have no card number for the panel"),
    Denial.PANEL_OFFLINE: say("log_panel_offline", "the panel is offline"),
    RejectReason.NOT_ENROLLED: say("log_not_enrolled", "no hand is enrolled"),
    RejectReason.GEOMETRY: say("log_geometry", "the hand's shape does not match"),
    RejectReason.PALMPRINT: say("log_palmprint", "the palmprint does not match"),
    RetryReason.NO_HAND: say("log_no_hand", "no hand was in view"),
    RetryReason.CUT_OFF: say("log_cut_off", "the palm was partly out of view"),
    RetryReason.FINGERS: say("log_fingers", "the hand was not open"),
    RetryReason.TOO_SMALL: say("log_too_small", "the hand was too small in the picture"),
    RetryReason.DARK: say("log_dark", "the picture was too dark"),
    RetryReason.GLARE: say("log_glare", "there was glare on the palm"),
    RetryReason.BLURRED: say("log_blurred", "the picture was blurred"),
    RetryReason.COVERED: say("log_covered", "the palm was not bare skin"),
    RetryReason.DUSTY: say("log_dusty", "dust hid the palm's lines"),
    RetryReason.BACK: say("log_back", "it was the back of a hand"),
    RetryReason.DIRTY_CAMERA: say("log_dirty_camera", "the camera is dirty"),
    RetryReason.AMBIGUOUS: say("log_ambiguous", "the hand fits more than one person"),
    RetryReason.NOT_LIVE: say("log_not_live", "it was not seen as a real hand"),
    DoorEvent.OPENED: say("log_opened", "the door opened"),
    DoorEvent.CLOSED: say("log_closed", "the door closed"),
    DoorEvent.EXIT: say("log_exit", "the exit button was pressed"),
    DoorEvent.FORCED_OPEN: say("log_forced_open", "the door was forced open"),
    DoorEvent.HELD_OPEN: say("log_held_open", "the door was open for too long"),
    DoorEvent.TAMPER: say("log_tamper", "the kiosk's case was opened"),
    DURESS: say("log_duress", "a duress PIN was used"),
    UPDATING: say("log_updating", "hands were still being prepared"),
}


@lru_cache(maxsize=4096)
def in_words(event: str, reason: str | None, phrase: str | None, language: str) -> str | None:
    """From a log entry's stored fields."""
    if reason is None:
        return None
    if phrase:
        with suppress(ValueError, TypeError, AttributeError):  # an entry that was tampered with
            return str(translated(unpacked([reason, *json.loads(phrase)]), language))
    if event in (Event.GRANTED, Event.PASSED, Event.TRIAL):
        means = (_MEANS.get(each, each) for each in reason.split(MEANS_JOINT))
        words = say("log_means", "by {means}", means=joined(means, ", "))
    else:
        words = CODED_REASONS.get(reason, reason)
    return str(translated(words, language))
