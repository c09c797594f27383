"""GraphML, for NetworkX, Gephi and the like."""

import io
from xml.sax.saxutils import XMLGenerator
from xml.sax.xmlreader import AttributesImpl

from ..answer import printable
from ..session import Session
from .network import network

_ATTRIBUTES = {
    "node": {"label": "string", "path": "string", "line": "int", "kind": "string"},
    "edge": {"kind": "string", "sites": "int"},
}
_NOT_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}


def write(session: Session) -> bytes:
    nodes, edges = network(session)
    output = io.StringIO()
    xml = XMLGenerator(output, "utf-8", short_empty_elements=True)

    def element(tag: str, attributes: dict[str, str], *values: object) -> None:
        xml.characters("\n")
        xml.startElement(tag, AttributesImpl(attributes))
        for name, value in zip(_ATTRIBUTES.get(tag, ()), values, strict=True):
            xml.startElement("data", AttributesImpl({"key": f"{tag}_{name}"}))
            xml.characters(printable(str(value)).translate(_NOT_XML))
            xml.endElement("data")
        xml.endElement(tag)

    xml.startDocument()
    xml.startElement("graphml", AttributesImpl({"xmlns": "http://graphml.graphdrawing.org/xmlns"}))
    for tag, types in _ATTRIBUTES.items():
        for name, type_ in types.items():
            element("key", {"id": f"{tag}_{name}", "for": tag, "attr.name": name, "attr.type": type_})
    xml.startElement("graph", AttributesImpl({"edgedefault": "directed"}))
    for number, node in enumerate(nodes):
        symbol = node.symbol
        element("node", {"id": f"n{number}"}, symbol.qualified or node.path, node.path, symbol.line, symbol.kind)
    for (source, target, kind), sites in edges.items():
        element("edge", {"source": f"n{source}", "target": f"n{target}"}, kind, sites)
    xml.endElement("graph")
    xml.endElement("graphml")
    return (output.getvalue() + "\n").encode()
