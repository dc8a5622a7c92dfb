"""A pretrained-backbone model on the quick engine. Only `preparing` imports torch."""
