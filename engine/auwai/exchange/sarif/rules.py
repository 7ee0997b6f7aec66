"""What a run says of its tool and its rules: their words, and how grave their results are."""

import re
from typing import NamedTuple

from auwai.exchange.json_values import child, children, indexed, name, objects, text
from auwai.formats import sarif_names
from auwai.formats.fields import Fields

_SEVERITIES = {"error": "high", "warning": "medium", "note": "low", "none": "info"}


class Rule(NamedTuple):
    id: str  # as the result gives it, which may be more exact than the descriptor's
    descriptor: Fields
    component: Fields  # the driver or the extension that has it

    @property
    def summary(self) -> str:
        return text(child(self.descriptor, "shortDescription"), "text")

    def title(self, message: str) -> str:
        """Unless it only repeats the message or the rule's id, or is a template for a message."""
        title, id = self.summary, text(self.descriptor, "id")
        # Ruff gives the first of a rule's messages, such as "seems safe", as summary and as help.
        is_template = "{" in title or title == text(child(self.descriptor, "help"), "text")
        return "" if is_template or title in message or title.endswith(id or "\0") else title

    def message(self, owner: Fields, key: str = "message") -> str:
        if isinstance(owner.get(key), str):
            return text(owner, key)
        message = child(owner, key)
        id = text(message, "id")
        template = (
            text(message, "text")
            or text(message, "markdown")
            or text(child(self.descriptor, "messageStrings", id), "text")
            or text(child(self.component, "globalMessageStrings", id), "text")
        )
        arguments = message.get("arguments")
        if not arguments or not isinstance(arguments, list):
            return template  # few tools double their braces unless they have arguments
        values = {f"{{{index}}}": str(value) for index, value in enumerate(arguments)}
        values |= {"{{": "{", "}}": "}"}
        return re.sub(r"\{\{|\}\}|\{\d+\}", lambda match: values.get(match[0], match[0]), template)


class Tool:
    def __init__(self, run: Fields) -> None:
        self._run, self._tool = run, child(run, "tool")
        self.driver = Rule("", {}, child(self._tool, "driver"))
        self.name = name(self.driver.component, "name") or "sarif"
        self._components = [self.driver.component, *children(self._tool, "extensions")]
        self._by_name = {
            text(rule, key): (rule, part)
            for part in reversed(self._components)
            for rule in reversed(objects(part, "rules"))  # so that the first wins
            for key in ("id", "guid")
            if rule.get(key)
        }

    def rule_of(self, result: Fields) -> Rule:
        outer = {"id": result.get("ruleId"), "index": result.get("ruleIndex")}
        return self._rule(outer | child(result, "rule"))

    def _rule(self, reference: Fields) -> Rule:
        id, component = text(reference, "id"), self._component(child(reference, "toolComponent"))
        rule, names = indexed(component, "rules", reference.get("index")), (id, _parent(id))
        # Some tools get the index wrong, so it holds only if the id agrees.
        if not rule or (id and text(rule, "id") not in names):
            known = filter(None, map(self._by_name.get, (text(reference, "guid"), *names)))
            rule, component = next(known, ({}, component))
        return Rule(id or text(rule, "id"), rule, component)

    def _component(self, reference: Fields) -> Fields:
        keys = [key for key in ("guid", "name") if reference.get(key)]
        named = (
            each for key in keys for each in self._components if each.get(key) == reference[key]
        )
        by_index = indexed(self._tool, "extensions", reference.get("index"))
        return by_index or next(named, self.driver.component)

    def severity_of(self, result: Fields, rule: Rule) -> str:
        """A level that SARIF does not have is kept as it is written."""
        is_fault = text(result, "kind").lower() in ("", "fail")
        level = text(result, "level") or (self._configured(result, rule) if is_fault else "none")
        scores = (
            child(each, "properties").get(sarif_names.SCORE) for each in (result, rule.descriptor)
        )
        band = next(filter(None, map(sarif_names.band_of, scores)), None)
        is_remark = text(result, "kind").lower() == "informational"
        return (
            band if band and not is_remark else _SEVERITIES.get(level.lower(), level.lower()[:40])
        )

    def _configured(self, result: Fields, rule: Rule) -> str:
        overrides = objects(self.invocation_of(result), "ruleConfigurationOverrides")
        settings = [
            child(each, "configuration")
            for each in overrides
            if self._rule(child(each, "descriptor")).id in (rule.id, rule.descriptor.get("id"))
        ]
        settings.append(child(rule.descriptor, "defaultConfiguration"))
        return next(filter(None, (text(each, "level") for each in settings)), "warning")

    def invocation_of(self, result: Fields) -> Fields:
        only = 0 if len(children(self._run, "invocations")) == 1 else None
        index = child(result, "provenance").get("invocationIndex", only)
        return indexed(self._run, "invocations", index)


def _parent(id: str) -> str:
    return id.rpartition("/")[0] or id
