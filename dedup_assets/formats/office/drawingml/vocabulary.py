"""What is known of DrawingML and of a presentation: paint, shapes, text, tables and slides."""

from dedup_assets.formats.office.xml import Vocabulary

VOCABULARY = Vocabulary(
    """
    solidFill buClr highlight lnRef fillRef effectRef fontRef bgRef tcTxStyle: srgbClr schemeClr sysClr;
    srgbClr schemeClr sysClr: @val @lastClr lumMod lumOff tint shade alpha satMod;
    lumMod lumOff tint shade alpha satMod prstDash: @val;
    lnRef fillRef effectRef fontRef bgRef: @idx;  effectStyle: effectLst;
    ln lnL lnR lnT lnB: @w @cap @cmpd=sng @algn=ctr noFill solidFill prstDash headEnd tailEnd round* bevel* miter*;
    headEnd tailEnd: @type @w @len;
    extLst: ext;  ext: @uri creationId* useLocalDpi* wrappingTextBoxFlag* colId* rowId* modId*;

    wsDr: @Ignorable twoCellAnchor oneCellAnchor;  from to: col colOff row rowOff;  ext: @cx @cy;
    twoCellAnchor oneCellAnchor: @editAs from to ext clientData* sp* cxnSp* pic*;
    spTree grpSp: nvGrpSpPr grpSpPr extLst grpSp sp* cxnSp* pic* graphicFrame*;  grpSpPr: @bwMode xfrm;
    sp cxnSp pic: @macro= @textlink= @useBgFill=0 nvSpPr nvCxnSpPr nvPicPr spPr style txBody blipFill extLst;
    nvSpPr nvCxnSpPr nvPicPr nvGrpSpPr nvGraphicFramePr:
        cNvPr nvPr cNvSpPr* cNvCxnSpPr* cNvPicPr* cNvGrpSpPr* cNvGraphicFramePr*;
    cNvPr: @id @name @descr @title= @hidden=0 extLst;  nvPr: @userDrawn @isPhoto ph* extLst;
    spPr: @bwMode xfrm prstGeom noFill solidFill ln effectLst extLst;
    xfrm: @rot @flipH @flipV off ext chOff chExt;  off chOff: @x @y;  chExt: @cx @cy;
    prstGeom: @prst avLst;  avLst: gd;  gd: @name @fmla;  style: lnRef fillRef effectRef fontRef;
    txBody: bodyPr lstStyle* p*;
    bodyPr: @anchor @anchorCtr=0 @rot=0 @vert=horz @numCol=1 @upright=0 @fromWordArt=0 @spcCol @rtlCol @wrap @lIns @tIns
        @rIns @bIns @spcFirstLastPara @vertOverflow @horzOverflow @forceAA @compatLnSpc
        noAutofit* normAutofit* spAutoFit* prstTxWarp;
    prstTxWarp: @prst=textNoShape avLst;
    blipFill: @rotWithShape @dpi blip srcRect stretch;  blip: @embed @cstate extLst;  stretch: fillRect;
    srcRect fillRect: @l=0 @t=0 @r=0 @b=0;
    graphicFrame: nvGraphicFramePr xfrm graphic extLst;  graphic: graphicData;  graphicData: @uri tbl*;

    p: pPr r br fld endParaRPr*;  r br fld: rPr t;  fld: @id @type=slidenum pPr*;  t: @space;
    pPr defPPr lvl1pPr lvl2pPr lvl3pPr lvl4pPr lvl5pPr lvl6pPr lvl7pPr lvl8pPr lvl9pPr:
        @lvl @marL @marR @indent @algn @rtl=0 @defTabSz @eaLnBrk @latinLnBrk @hangingPunct @fontAlgn
        buNone buChar buAutoNum buClr buClrTx buFontTx tabLst defRPr
        buFont* buSzTx* buSzPts* buSzPct* lnSpc* spcBef* spcAft*;
    buChar: @char;  buAutoNum: @type @startAt;  tabLst: tab;  tab: @pos @algn;
    rPr defRPr: @sz @b @i @u @strike @baseline @cap @spc @kern @lang @altLang @dirty @err @noProof @smtClean @kumimoji
        @normalizeH=0 solidFill highlight hlinkClick effectLst uFillTx uLnTx latin* ea* cs* sym*;
    hlinkClick: @id @history @tgtFrame @action= @invalidUrl= @tooltip= @highlightClick @endSnd;

    tbl: tblPr tblGrid tr;  tblGrid: gridCol;  gridCol: @w extLst;  tr: @h tc extLst;
    tblPr: @firstRow @lastRow @firstCol @lastCol @bandRow @bandCol @rtl=0 noFill tableStyleId;
    tc: @gridSpan @rowSpan @hMerge @vMerge txBody tcPr;
    tcPr: @marL @marR @marT @marB @anchor @anchorCtr=0 @vert=horz @horzOverflow noFill solidFill lnL lnR lnT lnB;
    wholeTbl band1H band2H band1V band2V firstRow lastRow firstCol lastCol nwCell neCell swCell seCell:
        tcTxStyle tcStyle;
    tcTxStyle: @b=on|off @i=on|off font* fontRef*;  tcStyle: tcBdr fill;  fill: noFill solidFill;
    tcBdr: left right top bottom insideH insideV;  left right top bottom insideH insideV: ln;

    presentation: @firstSlideNum=1 @rtl=0 @saveSubsetFonts @autoCompressPictures @embedTrueTypeFonts @conformance
        @strictFirstAndLastChars @showSpecialPlsOnTitleSld @removePersonalInfoOnSave @compatMode @bookmarkIdSeed
        @Ignorable sldIdLst* sldMasterIdLst* notesMasterIdLst* handoutMasterIdLst* sldSz* notesSz* defaultTextStyle*
        embeddedFontLst* extLst;
    ext: sldGuideLst* notesGuideLst* slidesCustomData*;
    sld sldLayout sldMaster notes notesMaster: @show @showMasterSp @showMasterPhAnim @Ignorable @PreserveAttributes
        @type @preserve @userDrawn @matchingName cSld clrMap* clrMapOvr* sldLayoutIdLst* txStyles* notesStyle* hf*
        transition AlternateContent timing extLst;
    cSld: @name bg* spTree* extLst;  bg: @bwMode bgPr bgRef;  bgPr: noFill solidFill effectLst;
    AlternateContent: Choice Fallback;  Choice Fallback: @Requires transition;  transition: @spd @dur;
    timing: tnLst;  tnLst: par;  par: cTn;  cTn: @id @dur @restart @nodeType=tmRoot;
    """
)
