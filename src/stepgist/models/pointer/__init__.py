"""The network that tags a transcript's words, for notes to be quoted from them."""
