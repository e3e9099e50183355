"""RTF's control words: which are inert, and which of Word's properties the others state. Any other is unknown."""

import re
from typing import NamedTuple

INERT_GROUPS = (
    # Metadata, and what editors keep for themselves.
    "info generator userprops rsidtbl revtbl xmlnstbl latentstyles themedata colorschememapping datastore mmathPr "
    "wgrffmtfilter defchp defpap pgptbl pgdsctbl pgdscno pnseclvl fchars lchars template bkmkstart bkmkend datafield "
    "xmlopen xmlclose protusertbl "
    # The same again, for older programs.
    "nonesttables expandedcolortbl "
    # What is read before the text.
    "fonttbl colortbl stylesheet listtable listoverridetable"
).split()
SEPARATORS = ("ftnsep", "ftnsepc", "ftncn", "aftnsep", "aftnsepc", "aftncn")
"""The lines above notes. They are inert unless they hold text."""

INERT = re.compile(
    # The file, its revisions and views, and how older versions of Word laid it out.
    r"rtf|ansi|mac|pca?|ansicpg|a?deff|a?deflang(?:fe)?|stshf\w+|themelang\w*|\w*rsid\w*|view\w+|fbidis|noui\w+|fet"
    r"|no(?:xlattoyen|ultrlspc|spaceforul|lnhtadjtbl|brkwrptbl|featurethrottle|afcnsttbl|indnmbrts|cxsptable|growautofit)"
    r"|donot\w+|track(?:moves|formatting)|relyonvml|grfdocevents|validatexml|showplaceholdtext|ignoremixedcontent"
    r"|saveinvalidxml|showxmlerrors|expshrtn|dntblnsbdb|formshade|horzdoc|dg\w+|jcompress|jexpand|splytwnine|ftnlytwnine"
    r"|htmautsp|useltbaln|alntblind|lyt\w+|snaptogridincell|allowfieldendsel|wrppunct|asianbrkrule|newtblstyruls|utinl"
    r"|usenormstyforlist|felnbrelev|indrlsweleven|afelev|hwelev|spltpgpar|notcvasp|notbrkcnstfrctbl|notvatxbx|krnprsnet"
    r"|cachedcolbal|ilfomacatclnup|nouicompat|ksulang|ltrdoc|linkstyles|remdttm|rempersonalinfo|widowctrl"
    r"|noqfpromote|cocoa\w+|fbias|pardirnatural|partightenfactor"
    # Proofing, the names of styles, and the fine spacing of letters.
    r"|a?lang(?:fe)?(?:np)?|noproof|[ct]s|yts|kerning|expnd(?:tw)?|charscalex|cgrid|webhidden|fcs|af|(?:lo|hi|db)ch|[-:|]|zwbo|zwnbo"
    # Where lines and pages break.
    r"|s[ab](?:auto)?|lis[ab]|sl|slmult|rin?|keepn?|pagebb|(?:no)?widctlpar|hyph\w+|contextualspace|noline|wrapdefault"
    r"|aspalpha|aspnum|fa(?:auto|roman|hang|center|var|fixed)|adjustright|nosnaplinegrid|no[cw]wrap|nooverflow|lbr|ipgp"
    r"|soft(?:line|page|col)|brsp|trkeep(?:follow)?|trhdr"
    # The size of pages, and the numerals of pages and notes.
    r"|paper[wh]|marg\w+|gutter\w*|landscape|lndscpsxn|pg[wh]sxn|psz|binf?sxn|headery|footery|sbk\w+|col(?:s|sx|no|w|sr)"
    r"|linex|sect(?:unlocked|linegrid|defaultcl|specify\w+|expand)|endnhere|ltrsect|vertal[tcjb]|pgn(?:dec|[ul]crm|cont)"
    r"|pgnstarts?|pgnrestart|s?a?ftn(?:bj|tj|nar|n[ar][ul]c|rstcont|rstpg|restart)|a?end(?:doc|notes)|chftn|ftnalt"
    # The size of tables and cells.
    r"|tr(?:gaph|q[lrc]|autofit|(?:padd|spd)\w+|(?:fts|w)Width[AB]?)|cl(?:pad\w+|(?:fts|w)Width|vertal[tcb]|txlrtb|NoWrap)"
    r"|clhidemark|tblind\w*|tbllk\w+|irow(?:band)?|lastrow|ltrrow|tsc(?:first|last|band)\w+|clshdrawnil|trpat"
    # They name a group that is read like any other.
    r"|fldrslt|fld(?:dirty|edit|priv)|(?:non)?shppict|ud"
)
DEFAULTS = {"ftnstart": 1, "aftnstart": 1, "sftnstart": 1, "saftnstart": 1}
DEFAULTS |= dict.fromkeys("outl shad embo impr animtext dropcapli dropcapt cufi culi curi absw absh".split(), 0)
"""Words that are inert with this value only."""

CHARACTERS = {"tab": "\t", "line": "\n", "page": "\n", "column": "\n", "~": "\xa0", "_": "-", "bullet": "•"}
CHARACTERS |= {"emdash": "—", "endash": "–", "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”"}
CHARACTERS |= {"emspace": "\u2003", "enspace": "\u2002", "qmspace": "\u2005", "zwj": "\u200d", "zwnj": "\u200c"}
CHARACTERS |= {"ltrmark": "\u200e", "rtlmark": "\u200f"}

NUMBER, COLOUR, PATTERN = "the word's number", "a colour of the table", "a share of shading"


class WordProperty(NamedTuple):
    """The attribute of one of Word's properties that a control word sets."""

    owner: str
    """`run`, `paragraph`, `table`, `row` or `cell`; the next `tab`; or the `border` that was named last."""
    name: str
    value: str
    """A constant, or `NUMBER`, `COLOUR` or `PATTERN` for what the word's number gives."""
    off: str = ""
    """Another value for the number 0."""
    attribute: str = "val"


def _constants(owner: str, name: str, off: str = "", /, **values: str) -> dict[str, WordProperty]:
    return {word: WordProperty(owner, name, value, off) for word, value in values.items()}


def _properties(owner: str, value: str, off: str = "", /, **names: str) -> dict[str, WordProperty]:
    """A name may end in its attribute, as `ind@left` does."""
    parts = {word: name.partition("@") for word, name in names.items()}
    return {word: WordProperty(owner, name, value, off, key or "val") for word, (name, _, key) in parts.items()}


BORDER_STYLES = _constants("border", "", brdrs="single", brdrhair="single", brdrdb="double", brdrdot="dotted")
BORDER_STYLES |= _constants("border", "", brdrdash="dashed", brdrinset="inset", brdroutset="outset")
PROPERTIES = {
    **_properties("run", "1", "0", b="b", i="i", ab="bCs", ai="iCs", strike="strike", striked="dstrike", v="vanish"),
    **_properties("run", "1", "0", caps="caps", scaps="smallCaps", deleted="del", revised="ins"),
    **_properties("run", NUMBER, fs="sz", afs="szCs"),
    **_properties("run", COLOUR, cf="color", ulc="u@color"),
    **_properties("run", COLOUR, "none", highlight="highlight"),
    **_constants("run", "rtl", ltrch="0", rtlch="1"),
    **_constants("run", "u", "none", ul="single", ulnone="none", uldb="double", uld="dotted", uldash="dash"),
    **_constants("run", "u", "none", ulw="words", ulth="thick", ulwave="wave", ulldash="dashLong"),
    **_constants("run", "u", "none", uldashd="dotDash", uldashdd="dotDotDash"),
    **_constants("run", "vertAlign", "baseline", super="superscript", sub="subscript", nosupersub="baseline"),
    **_constants("paragraph", "jc", ql="left", qc="center", qr="right", qj="both", qd="both"),
    **_constants("paragraph", "bidi", ltrpar="0", rtlpar="1"),
    **_properties("paragraph", NUMBER, li="ind@left", lin="ind@left", fi="ind@firstLine", s="pStyle"),
    **_properties("paragraph", NUMBER, ls="numPr/numId", ilvl="numPr/ilvl", outlinelevel="outlineLvl"),
    **_properties("table", NUMBER, itap="depth"),
    **_properties("table", "1", intbl="inside"),
    **_constants("tab", "tab", tqc="center", tqr="right", tqdec="decimal"),
    **_constants("tab", "leader", tldot="dot", tlhyph="hyphen", tlul="underscore", tlmdot="middleDot"),
    **_constants("cell", "vMerge", clvmgf="restart", clvmrg="continue"),
    **_constants("border", "", brdrnone="nil", brdrnil="nil", brdrtbl="nil"),
    **_properties("border", COLOUR, brdrcf="@color"),
    **BORDER_STYLES,
}
for prefix, owner in {"ch": "run", "": "paragraph", "cl": "cell", "tr": "row"}.items():
    for end in ("", "raw") if owner == "cell" else ("",):
        PROPERTIES[f"{prefix}cbpat{end}"] = WordProperty(owner, "shd", COLOUR, "auto", "fill")
        PROPERTIES[f"{prefix}cfpat{end}"] = WordProperty(owner, "shd", COLOUR, "auto", "color")
        PROPERTIES[f"{prefix}shdng{end}" if prefix else "shading"] = WordProperty(owner, "shd", PATTERN, "clear")

INHERITED = ("f", "fs", "cf", "b", "i", "caps", "scaps", "strike", "v")
"""What a paragraph has from its style. Word repeats all of it in the paragraph, LibreOffice only some."""
SIDES = {"t": "top", "b": "bottom", "l": "left", "r": "right", "h": "insideH", "v": "insideV", "btw": "between"}
NUMERALS = {0: "decimal", 1: "upperRoman", 2: "lowerRoman", 3: "upperLetter", 4: "lowerLetter", 22: "decimalZero"}
NUMERALS |= {23: "bullet", 255: "none"}
