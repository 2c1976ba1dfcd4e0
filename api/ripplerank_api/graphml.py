"""Who spread something to whom, as GraphML for Gephi, Cytoscape or NetworkX."""

from xml.etree.ElementTree import Element, SubElement, tostring

from ripplerank.entities import Edge
from ripplerank.exports import printable

MEDIA_TYPE = "application/graphml+xml"

_KEYS = (("id", "node", "string"), ("label", "node", "string"), ("weight", "edge", "double"))
_NOT_XML = {0xFFFE: "\ufffd", 0xFFFF: "\ufffd"}


def as_graphml(edges: list[Edge]) -> bytes:
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    for name, owner, form in _KEYS:
        SubElement(root, "key", {"id": name, "for": owner, "attr.name": name, "attr.type": form})
    graph = SubElement(root, "graph", edgedefault="directed")
    names = {end["id"]: end["name"] for edge in edges for end in (edge["author"], edge["reposter"])}
    nodes = {id: f"n{number}" for number, id in enumerate(names)}
    for id, name in names.items():
        node = SubElement(graph, "node", id=nodes[id])
        for key, text in (("id", id), ("label", name)):
            SubElement(node, "data", key=key).text = printable(text).translate(_NOT_XML)
    for edge in edges:
        source, target = nodes[edge["author"]["id"]], nodes[edge["reposter"]["id"]]
        line = SubElement(graph, "edge", source=source, target=target)
        SubElement(line, "data", key="weight").text = repr(edge["weight"])
    document: bytes = tostring(root, "utf-8", xml_declaration=True)
    return document
