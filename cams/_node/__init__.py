"""One running agent: the core that both runners share, and the process around it."""
