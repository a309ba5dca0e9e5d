"""How much of a message is read. Any stranger can write one, so each cost has a ceiling."""

# Holds the headers and text of nearly all mail; attachments follow the text and are left on the server.
FETCH_BYTES = 64 * 1024

# Fits in FETCH_BYTES at six bytes a character, so the encoding does not decide where long text is cut.
MAX_TEXT = 10_000

# Each is several times what real mail reaches. A message past one of them is not sorted.
MAX_HEADERS = 1000
MAX_ENCODED_WORDS = 1000  # each may need its charset guessed
MAX_DEPTH = 30
MAX_PARTS = 500
