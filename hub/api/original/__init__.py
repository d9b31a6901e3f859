"""The protocol of the original AI Model Hub, under /ai-model-hub."""
