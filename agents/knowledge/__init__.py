"""Knowledge bases: documents, cut into passages that an agent can look up."""
