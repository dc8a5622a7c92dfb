"""Which names stand for a transcript. A file's content, not its name, tells its format."""

SUBRIP_SUFFIXES = (".srt", ".vtt", ".sbv")
ASS_SUFFIXES = (".ass", ".ssa")
XML_SUFFIXES = (".ttml", ".dfxp", ".itt", ".srv1", ".srv2", ".srv3")
SUBTITLE_SUFFIXES = (*SUBRIP_SUFFIXES, *ASS_SUFFIXES, *XML_SUFFIXES, ".json3", ".lrc")
DOCUMENT_SUFFIXES = (".txt", ".md", ".docx")
# Most files with these names hold something else.
DATA_SUFFIXES = (".json", ".xml", ".csv", ".tsv")
TRANSCRIPT_SUFFIXES = (*SUBTITLE_SUFFIXES, *DOCUMENT_SUFFIXES, *DATA_SUFFIXES)

# Refused by their name.
UNREAD_FORMATS = {
    ".doc": "an old Word document",
    ".htm": "a web page",
    ".html": "a web page",
    ".odt": "an OpenDocument text",
    ".pdf": "a PDF",
    ".rtf": "RTF",
    ".sami": "SAMI captions",
    ".scc": "Scenarist captions",
    ".smi": "SAMI captions",
    ".stl": "STL subtitles",
    ".sup": "picture subtitles",
    ".xlsx": "an Excel workbook",
}
