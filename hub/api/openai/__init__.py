"""The API of OpenAI, under /v1. An agent's id stands for the model."""
