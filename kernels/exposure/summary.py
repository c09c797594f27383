"""What one function does with what it is given, from its steps and the summaries of the functions that it calls."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from ..flow.graph import PARAMETER, Call
from ..flow.wiring import RETURNED
from .body import Body, Parameter, as_written, result_of, root_of
from .catalogue import EVERY, KINDS, RECEIVER, REQUEST, Catalogue, Sink, fits
from .trails import Danger, Flow, FunctionId, Hop, Origin, Trail, Value, absorb, continued, merged

THROUGH_AN_OBJECT = "it passes through an object, whose fields are not told apart"
ONE_OF_SEVERAL = "a call on the way may lead elsewhere"
_REST = re.compile(r"^\*+\w|\.\.\.(?!\s*[,)]|$)")


class Summary(NamedTuple):
    parameters: list[Parameter]
    receiver: str
    returns: Value
    dangers: dict[Danger, Value]
    """The sinks that its parameters and captured variables reach."""
    flows: list[Flow]
    """Those in which this is the function where an input and the way to a sink meet."""


class Target(NamedTuple):
    """What a call leads to."""

    callees: Sequence[Summary] = ()
    outside: str = ""
    is_ours: bool = False
    """Also where there is no summary, as for a call that closes a cycle."""
    constructs: bool = False


class Setting(NamedTuple):
    function: FunctionId
    catalogue: Catalogue
    target_at: Callable[[int], Target]
    closure_at: Callable[[int], Summary | None]
    inputs: Collection[str] = ()
    """The parameters that a route fills from the request."""
    is_nested: bool = False


def summarise(body: Body, setting: Setting) -> Summary:
    return _Tracer(body, setting).summary()


class _Tracer:
    def __init__(self, body: Body, setting: Setting) -> None:
        self._body, self._setting, self._catalogue = body, setting, setting.catalogue
        self._defined: list[Value] = [{} for _ in body.steps]
        self._dangers: dict[Danger, Value] = {}
        self._step = 0
        self._results: dict[str, Value] = {}

    def summary(self) -> Summary:
        body, readers = self._body, dict[int, set[int]]()
        for (reader, _), definers in body.definers.items():
            for definer in definers:
                readers.setdefault(definer, set()).add(reader)
        stale = set(range(len(body.steps)))
        while stale:
            for number in sorted(stale):
                stale.remove(number)
                if absorb(self._defined[number], self._evaluated(number).items()):
                    stale |= readers.get(number, set())
        returns = merged(
            value for step, value in zip(body.steps, self._defined, strict=True) if RETURNED in step.defines
        )
        flows, dangers = [], dict[Danger, Value]()
        for danger, value in self._dangers.items():
            for origin, trail in value.items():
                if origin.is_input:
                    flows.append(Flow(origin.name, danger, trail))
                else:
                    dangers.setdefault(danger, {})[origin] = trail
        return Summary(body.parameters, body.receiver, returns, dangers, flows)

    def _evaluated(self, number: int) -> Value:
        step, self._step, self._results = self._body.steps[number], number, {}
        here = self._at(step.line)
        if step.role == PARAMETER:
            name = step.defines[0]
            return {Origin(REQUEST, True) if name in self._setting.inputs else Origin(name): here}
        # An inner call comes before the one that takes its result.
        for call in step.calls:
            if (result := result_of(call.name_byte)) in self._body.sites:
                self._results[result] = self._called(call)
        return continued(self._value(step.uses), here)

    def _at(self, line: int, *doubts: str) -> Trail:
        return Trail((Hop(self._setting.function, line),), frozenset(filter(None, doubts)))

    def _value(self, uses: Sequence[str]) -> Value:
        return merged(map(self._used, uses))

    def _used(self, use: str) -> Value:
        body = self._body
        if use in body.sites:
            return self._results.get(use, {})
        if use in body.closures:
            return self._closed(use, {})
        written, here = as_written(use), self._at(body.steps[self._step].line)
        if fits(self._catalogue.harmless_members, [written]):
            return {}
        found = [{Origin(kind, True): here}] if (kind := self._catalogue.input_of([written])) else []
        if (root := root_of(use)) in body.locals:
            found += (self._defined[each] for each in body.definers.get((self._step, use), ()))
        if root == "this" or (self._setting.is_nested and root not in body.locals):
            found.append({Origin(root): here})
        return merged(found)

    def _called(self, call: Call) -> Value:
        site, target = self._body.sites[result_of(call.name_byte)], self._setting.target_at(call.name_byte)
        catalogue, here = self._catalogue, self._at(site.line)
        names = [site.callee, target.outside] if target.outside else [site.callee]
        receiver, arguments = self._value(call.receiver), [self._value(each.uses) for each in call.arguments]
        safe_for = catalogue.cleaned_by(names)
        if target.is_ours:
            doubt = ONE_OF_SEVERAL * (len(target.callees) > 1)
            through = continued(receiver, self._at(site.line, THROUGH_AN_OBJECT))
            found = [
                self._entered(callee, _bound(callee, call, arguments) | {callee.receiver: through}, site.line, doubt)
                for callee in target.callees
            ]
            return continued(
                merged(found if found and not target.constructs else [receiver, *arguments]), here, safe_for
            )
        if sink := catalogue.sink_of(names, site.text):
            danger = Danger(sink.kind, target.outside or site.callee, here.hops[0])
            self._endanger(
                danger, continued(_watched(sink, call, receiver, arguments), self._at(site.line, sink.doubt))
            )
            return {}
        # A callback, as of `forEach` or `then`, is given what the receiver holds.
        callbacks = [self._closed(use, receiver) for each in call.arguments for use in each.uses]
        if kind := catalogue.input_of(names):
            return continued({Origin(kind, True): here}, here, safe_for)
        passed = arguments[fits(catalogue.lookups, names) :]
        return continued(merged([receiver, *passed, *callbacks]), here, safe_for)

    def _closed(self, use: str, argument: Value) -> Value:
        """An inner function is taken to run where it is written."""
        closure = self._body.closures.get(use)
        if not closure or not (inner := self._setting.closure_at(closure.start_byte)):
            return {}
        given = {as_written(each): self._used(each) for each in closure.variables}
        given |= {name: argument for each in inner.parameters for name in each.names}
        return self._entered(inner, given, 0)

    def _entered(self, callee: Summary, given: Mapping[str, Value], line: int, doubt: str = "") -> Value:
        """Its result. A `line` of 0 adds no hop."""
        entry = self._at(line, doubt) if line else Trail(())

        def outward(value: Value) -> Value:
            return merged(
                {origin: trail}
                if origin.is_input
                else continued(given.get(origin.name, {}), entry.then(trail), origin.safe_for)
                for origin, trail in value.items()
            )

        for danger, value in callee.dangers.items():
            self._endanger(danger, outward(value))
        return outward(callee.returns)

    def _endanger(self, danger: Danger, value: Value) -> None:
        if harmful := [each for each in value.items() if danger.kind not in each[0].safe_for]:
            plain = ((origin._replace(safe_for=KINDS - {danger.kind}), trail) for origin, trail in harmful)
            absorb(self._dangers.setdefault(danger, {}), plain)


def _watched(sink: Sink, call: Call, receiver: Value, arguments: Sequence[Value]) -> Value:
    found = [receiver] if RECEIVER in sink.arguments else []
    for position, (argument, value) in enumerate(zip(call.arguments, arguments, strict=True)):
        place = position if argument.keyword in ("", "*") else argument.keyword
        if place in sink.arguments or EVERY in sink.arguments:
            found.append(value)
    return merged(found)


def _bound(callee: Summary, call: Call, arguments: Sequence[Value]) -> dict[str, Value]:
    parameters, given = callee.parameters, dict[str, Value]()
    rests = [each for each in parameters if _REST.search(each.text)]
    for position, (argument, value) in enumerate(zip(call.arguments, arguments, strict=True)):
        if argument.keyword.startswith("*"):
            takers = parameters[position:] or rests
        elif argument.keyword:
            takers = [each for each in parameters if argument.keyword in each.names] or rests[-1:]
        else:
            is_past_a_rest = bool(rests) and position > parameters.index(rests[0])
            takers = rests[:1] if is_past_a_rest else parameters[position : position + 1]
        for name in (name for each in takers for name in each.names):
            absorb(given.setdefault(name, {}), value.items())
    return given
