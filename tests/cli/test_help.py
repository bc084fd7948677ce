import re

import pytest

from tests.manual.surface import commands


def help_of(sameas, *command):
    outcome = sameas(*command, "--help")
    assert outcome.code == 0
    return " ".join(outcome.out.split())


@pytest.mark.parametrize("command", [(), ("kb",), ("link",), ("cluster",), ("match",), ("kb", "update")])
def test_no_python_types(sameas, command):
    assert not re.search(r"<[\w\[\]]+>|\{\w+\}", help_of(sameas, *command))


def test_values_switches_choices_and_defaults(sameas):
    text = help_of(sameas, "link")
    assert text.startswith("Usage: sameas link [FILE...] [OPTIONS]")
    assert "-q, --quiet Print no" in text
    assert "--candidates N Candidates" in text
    assert "One of: attention, star, single-link, none. Default: attention." in text


def test_every_option_is_explained():
    assert [(path, one.name) for path, command in commands().items() for one in command.params if not one.help] == []


def test_required_options_are_in_the_usage_line(sameas):
    assert help_of(sameas, "kb", "build").startswith("Usage: sameas kb build [SOURCE...] -o KB [OPTIONS]")
