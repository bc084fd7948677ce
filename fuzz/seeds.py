"""Small valid inputs, made up for the purpose, that use as much of each format as they can."""

import bz2
import json

TABLE = 'id,name,born\r\n1,"Lee, ""Zoë""",1984-03-07\r\n2,"Bo\nWu",\r\n\r\nTotal,2\r\n'
DELIMITED = [TABLE, "sep=;\nMembers\n\na; b; b\n1; x\\y; 3; 4\n", '```csv\na\tb\n"x\t5" y\n```', "a|b\rc@d.org|(kg)\r"]
ENCODED = [TABLE.encode("utf-16"), TABLE.encode("cp1252"), "имя\nАнна Ли\n".encode("cp1251"), "é\n".encode("utf-32")]
ENCODED += [b'<?xml version="1.0" encoding="latin-1"?>\n<a>\xe9</a>']
JSON_ROWS = ['{"a": 1.50, "b": {"c": [1, null]}, "d": "\\ud83d"}\n{"a": 7, "e": true}\n', '[{"a": "x"},\n{"a": 1e5}]']
DOCUMENTS = [
    '{"id": 1, "text": "Oslo, Bo", "mentions": [{"start": 0, "end": 4.0, "entity": 7, "confidence": 0.5, "type": "GPE"}'
    ', {"start": "6", "end": 8, "entity": null, "cluster": "c", "query": "q", "iri": "urn:a"}]}\n{"text": ""}\n',
    '[\n {"text": "a\\ud83d", "iri": "http://e.org/a#char=0,2"}\n]',
]
NUMBER_FORMATS = [
    "-1234.5|[$€-407] #,##0.00_);[Red]\\(0.0%\\)",
    '5551234|[<=9999999]000-0000;"("000")" 000',
    "45322.5|dddd, mmm d yyyy",
    "0.25|h:mm AM/PM",
    "1e21|# ?/?;0.0E+00;*-",
]
BZIP2 = [bz2.compress(b"<page>one</page>") + bz2.compress(b"") + bz2.compress(b"two" * 40)]
LATEX = ["M{\\\"u}ller --- \\'{\\i} \\c c \\emph{A}~$\\alpha^2$ \\noopsort{a} ``b'' \\& $5 \\TeX\\ "]
BIBTEX = [
    '% @misc{old,}\n@preamble{"a"}\n@String(j = "J." # {B})\n@comment{x {y}}\n@Article{a1,\n author = {Lee, Zo\\"e and '
    '{A and B} and others}, title = "T {\\\'e}", subtitle={é}, journal = j # jan, year = 1999, pages = {1--5},\n'
    " crossref = {p}, affiliation = {X; Y}, orcid-numbers = {Lee/0000-0001-2345-6789}, isbn = {978-0-00-000000-2}}\n"
    "@book(p, title = {P\\{}, editor = {Wu}, doi = {10.1000/x})\n@misc{, year = 2001}\n@misc{b, crossref = {p}}"
]
RIS = [
    "Heading\nTY  - JOUR\nID  - a\nAU  - Lee, Zoë\nWu, Bo\nTI  - A\n title\nPY  - 1999/01\nSP  - 1405\nEP  - 14\n"
    "SN  - 1234-5678\nAD  - Cork\nUR  - https://doi.org/10.1000/x\nER  - \nTY  - BOOK\nED  - Wu\nTY  - THES\n"
]
PUBMED = [
    "PMID- 1\nTI  - A\n      title\nFAU - Lee, Zoe\nAUID- ORCID: 0000-0001-2345-6789\nAD  - Cork\nPG  - 1-5\n"
    "LID - 10.1000/x [doi]\n\nPMID- 2\nBTI - B\nCN  - A group\n"
]
ENDNOTE = [
    '<?xml version="1.0" encoding="UTF-8"?><xml><records><record><rec-number>1</rec-number><ref-type name="Book"/>'
    "<contributors><authors><author><style>Lee, Zoë</style></author></authors></contributors><titles><title>A"
    "<![CDATA[&b;]]></title></titles><auth-address>X&#13;Y</auth-address><pages>1-5</pages></record></records></xml>"
]
DBLP = [
    '<?xml version="1.0" encoding="ISO-8859-1"?>\n<!DOCTYPE dblp SYSTEM "dblp.dtd" [<!ENTITY a "b"><!ENTITY c "&a;">]>'
    '<!-- c --><dblp><phdthesis key="k"><author orcid="0000-0001-2345-6789">M&uuml;ller 0001</author><title>A <i>&c;'
    "</i></title><school>X</school><year>1999</year></phdthesis><?p i?><www/></dblp>"
]
AIDA = [
    "-DOCSTART- (1 A)\nSan\tB\tSan Jos\tSan_Jos\\u00e9\thttp://en.wikipedia.org/wiki/San_Jos%C3%A9\nJos\tI\tSan Jos\n"
    ".\n\nBo\tB\tBo\t--NME--\nX\tB\tX\tX\\u0028\n-DOCSTART-\na\n"
]
NIF = [
    "@prefix n: <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#> .\n"
    '@prefix i: <http://www.w3.org/2005/11/its/rdf#> .\n<d#char=0,6> a n:Context ; n:isString """🎉 Oslo""" .\n'
    '<d#char=3,7> n:referenceContext <d#char=0,6> ; n:anchorOf "Oslo" ; n:annotationUnit [ i:taConfidence 0.5 ;\n'
    " i:taIdentRef <http://dbpedia.org/resource/Oslo>, <urn:x> ] .\n<m> n:referenceContext <d#char=0,6> ;"
    " n:beginIndex 0 ; n:endIndex 1 ; i:taIdentRef <http://aksw.org/notInWiki/a> ."
]
SOURCE = '<DOC id="d"><DOCID> d </DOCID>\n<P>Oslo and AT&amp;T\r\nmet in São Paulo.</P></DOC>'
QUERIES = [
    '<?xml version="1.0"?><kbpentlink><query id="q1"><name>Oslo</name><docid>d</docid><beg>34</beg><end>37</end>'
    '</query><query id="q2"><name>at&amp;t</name><docid>d</docid></query></kbpentlink>'
]
LINKS = ["query_id\tlink\nq1\tE0000001\tGPE\t0,9\nq1\tNIL\tGPE\t0.1\nq2 NIL01\n", "d:0-3\tE0000001\tPER\n"]
NELEVAL = ["d\t34\t37\tOslo\t0.9\tGPE\tNIL1\t0.1\tGPE\nd\t43\t50\nd\t1\t2\tNIL\n"]
TAC_KB = [
    '<knowledge_base><entity id="E1" type="PER" wiki_title="Bo_Wu"><facts><fact name="name">Bo; "B"'
    '<link entity_id="E2">Oslo</link>'
    "</fact></facts><wiki_text><![CDATA[Bo rows.]]></wiki_text></entity><entity/></knowledge_base>"
]
OBO = [
    'format-version: 1.4\n! c\n[Term]\nid: X:1\nname: keel\\n\\\n fin {a="b"} ! c\ndef: "A \\"part\\"" [x]\n'
    'synonym: "fin" EXACT []\nis_a: X:2 ! hull\nrelationship: part_of X:2\n\n[Typedef]\nid: part_of\n'
]
RDF = [
    "# c\n@prefix e: <urn:e#> .\ne:a e:b '''x\n<<'''@en, \"y\\\"\", <<( e:a e:b 1 )>>, [ e:c (1 2) ] .",
    '<urn:a> <urn:b> "c"^^<urn:d> <urn:g> .\n',
    '{"@context": {"e": "urn:e#"}, "@id": "e:a", "e:b": [{"@value": "[x", "@language": "en"}]}',
    '<!DOCTYPE r:RDF [<!ENTITY e "urn:e#">]><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="&e;">'
    '<e:A r:about="&e;a"><e:b xml:lang="en">c</e:b></e:A></r:RDF>',
]
_VALUE = {"type": "wikibase-entityid", "value": {"entity-type": "item", "numeric-id": 2}}
_TERM = {"language": "en", "value": "Oslo"}
_ITEM = {"id": "Q1", "labels": {"en": _TERM}, "aliases": {"en": [_TERM]}, "sitelinks": {"enwiki": {"title": "Oslo"}}}
_ITEM |= {"descriptions": [], "claims": {"P31": [{"mainsnak": {"datavalue": _VALUE}, "rank": "preferred"}]}}
WIKIDATA = [f"[\n{json.dumps(_ITEM)},\n{json.dumps(_ITEM)}\n]\n", json.dumps({"entities": {"Q1": _ITEM}}, indent=0)]
PAGE_PROPS = [
    "-- Host: h    Database: enwiki\nINSERT INTO `page_props` VALUES (1,'wikibase_item','Q1',NULL),(2,'a','\\'',0);\n"
]
DUMP = [
    '<!-- c --><mediawiki xml:lang="en"><siteinfo><dbname>w</dbname><namespaces><namespace key="10">T</namespace>'
    "</namespaces></siteinfo>\n<page><title>A</title><ns>0</ns><id>1</id><revision><text>{{Short description|a}}"
    ' A (; ) is [[B]].</text></revision></page><!-- c --><page><title>B</title><redirect title="A#b"/></page>'
    "<page><title>T:c</title><revision><text>{{ d |e}}&lt;noinclude>f</text></revision></page></mediawiki>"
]
WIKITEXT = [
    "== A ==\n'''B''' [[c_d#e|f]]s &amp;&#x41;&#233; [[Caf%C3%A9]] [[File:a.png|thumb|[[G]]]] [[:fr:H]]",
    "[http://i.org j] k",
    '{{a|{{{b|}}}|[[C]]}}<ref name="x">[[D]]</ref><nowiki>[[e]]</nowiki><!-- f --><br/>__NOTOC__ <math>g</math>',
    "{|\n|+ a\n! b !! c\n|-\n| x=1 | [[D]] || e\n|}\n* [[Ф]]ы\n; g : h\n----\n<gallery>\na.png|[[I]]\n</gallery>",
]
NAMES = ["van der Berg, Jr., J.-P. (Jan)", "Dr. Zoë O'Neil III; WU Bo & Lee AB and 王伟", "Lee, A., Wu, B., et al."]
VALUES = ["1,234.56\n(5)\n€ 1 234,5\n1.5E+03\n5-\n12%", "01/02/2024\n7 März 84\n20240102\n45322\n2024-01-02T00:00:00"]
_BATCH = '{"q":{"query":"Paris, Texas","type":["town"],"limit":2,"properties":[{"pid":"in","v":[{"id":"1"},2.5]}]}}'
REQUESTS = [
    'POST /api/link?candidates=2&describe=true\nhost: localhost:80\n\n{"text":"Oslo","mentions":[{"start":0,"end":4}]}',
    'POST /api/link/batch\nhost: [::1]\ncontent-length: 30\n\n{"documents":["Oslo",{"text":"a"}]}',
    f"POST /reconcile\nhost: localhost\norigin: http://localhost\n\nqueries={_BATCH}",
    f"POST /nif?nil_threshold=0.5\nhost: localhost\nauthorization: Bearer a\n\n{NIF[0]}",
    "GET /reconcile/suggest/entity?prefix=Os%C3%A9&cursor=1\nhost: localhost\n\n",
    "GET /static/app.js\nhost: localhost\n\n",
    "GET /api/entities/4931972\nhost: localhost\n\n",
    "GET /key/a/reconcile/preview?id=1\nhost: localhost\n\n",
    'POST /api/reviews/0123456789abcdef/decisions\nhost: localhost\ncontent-type: application/json\n\n{"row":1}',
]
