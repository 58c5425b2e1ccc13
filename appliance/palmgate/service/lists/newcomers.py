"""Which group the new people get from a list that has no group column."""

from dataclasses import replace

from palmgate.phrases import say
from palmgate.service.lists.member_list import MemberList
from palmgate.service.lists.questions import Choice, Question, UnsettledError
from palmgate.service.people.groups import Groups, default_group
from palmgate.service.site.site import Site


def groups_for_newcomers(site: Site, groups: Groups, listed: MemberList) -> list[str]:
    """The default group, unless that would give them more than other groups have."""
    answers, default = (
        listed.answers,
        groups.lookup(name) if (name := default_group(site)) else None,
    )
    if answers.group and (chosen := groups.lookup(answers.group)):
        return [chosen.name]
    limited = groups.limited
    unused = (cell for column in listed.columns if not column.field for cell in column.samples)
    is_doubtful = answers.group or any(cell.casefold() in limited for cell in unused)
    if default and not is_doubtful:
        is_plain = not limited or default.name.casefold() in limited
        if is_plain or answers.joins_default:
            listed.answers = replace(answers, joins_default=True)
            return [default.name]
    raise UnsettledError(
        say(
            "which_group",
            "{file} has no group column, so which group do its new people get? "
            "Give --group NAME, or --map group=COLUMN",
            file=listed.file,
        ),
        Question("group", None, [Choice(each.name) for each in groups.by_key.values()]),
    )
