"""RTF's control words: which are inert, and which of Word's properties the others state. Any other is unknown."""

import re

from dedup_assets.formats.office.marks import names

INERT_GROUPS = names(
    # Metadata, and what editors keep for themselves.
    "info generator userprops rsidtbl revtbl xmlnstbl latentstyles themedata colorschememapping datastore mmathPr "
    "wgrffmtfilter defchp defpap pgptbl pgdsctbl pgdscno pnseclvl fchars lchars template bkmkstart bkmkend datafield "
    "xmlopen xmlclose protusertbl "
    # The same again, for older programs.
    "nonesttables expandedcolortbl "
    # What is read before the text.
    "fonttbl colortbl stylesheet listtable listoverridetable"
)
SEPARATORS = names("ftnsep ftnsepc ftncn aftnsep aftnsepc aftncn")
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
    r"|a?lang(?:fe)?(?:np)?|noproof|[ct]s|yts|kerning|expnd(?:tw)?|charscalex|cgrid|webhidden|fcs|af|[-:|]|zwbo|zwnbo"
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
DEFAULTS |= dict.fromkeys(names("outl shad embo impr animtext dropcapli dropcapt cufi culi curi absw absh"), 0)
"""Words that are inert with this value only."""

CHARACTERS = {"tab": "\t", "line": "\n", "page": "\n", "column": "\n", "~": "\xa0", "_": "-", "bullet": "•"}
CHARACTERS |= {"emdash": "—", "endash": "–", "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”"}
CHARACTERS |= {"emspace": "\u2003", "enspace": "\u2002", "qmspace": "\u2005", "zwj": "\u200d", "zwnj": "\u200c"}
CHARACTERS |= {"ltrmark": "\u200e", "rtlmark": "\u200f"}

SWITCHES = {"b": "b", "i": "i", "ab": "bCs", "ai": "iCs", "strike": "strike", "striked": "dstrike", "v": "vanish"}
SWITCHES |= {"caps": "caps", "scaps": "smallCaps", "deleted": "del", "revised": "ins"}
INHERITED = ("f", "fs", "cf", "b", "i", "caps", "scaps", "strike", "v")
UNDERLINES = {"ul": "single", "ulnone": "none", "uldb": "double", "uld": "dotted", "uldash": "dash", "ulw": "words"}
UNDERLINES |= {"ulth": "thick", "ulwave": "wave", "uldashd": "dotDash", "uldashdd": "dotDotDash", "ulldash": "dashLong"}
SHIFTS = {"super": "superscript", "sub": "subscript", "nosupersub": "baseline"}
ALIGNMENTS = {"ql": "left", "qc": "center", "qr": "right", "qj": "both", "qd": "both"}
INDENTS = {"li": "left", "lin": "left", "fi": "firstLine"}
NUMBERS = {"ls": "numPr/numId", "ilvl": "numPr/ilvl", "outlinelevel": "outlineLvl", "s": "pStyle", "itap": "depth"}
TABS = {"tqc": ("val", "center"), "tqr": ("val", "right"), "tqdec": ("val", "decimal"), "tldot": ("leader", "dot")}
TABS |= {"tlhyph": ("leader", "hyphen"), "tlul": ("leader", "underscore"), "tlmdot": ("leader", "middleDot")}
SIDES = {"t": "top", "b": "bottom", "l": "left", "r": "right", "h": "insideH", "v": "insideV", "btw": "between"}
BORDER_STYLES = {"brdrs": "single", "brdrhair": "single", "brdrdb": "double", "brdrdot": "dotted", "brdrnone": "nil"}
BORDER_STYLES |= {
    "brdrdash": "dashed",
    "brdrnil": "nil",
    "brdrtbl": "nil",
    "brdrinset": "inset",
    "brdroutset": "outset",
}
SHADING = {
    f"{owner}{word}": (group, name)
    for owner, group in (("ch", "run"), ("", "paragraph"), ("cl", "cell"), ("tr", "row"))
    for word, name in (("cbpat", "fill"), ("cfpat", "color"), ("shdng" if owner else "shading", "val"))
}
SHADING |= {f"{word}raw": each for word, each in SHADING.items() if word.startswith("cl")}
MERGES = {"clvmgf": "restart", "clvmrg": "continue"}
NUMERALS = {0: "decimal", 1: "upperRoman", 2: "lowerRoman", 3: "upperLetter", 4: "lowerLetter", 22: "decimalZero"}
NUMERALS |= {23: "bullet", 255: "none"}
