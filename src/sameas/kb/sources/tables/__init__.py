"""Tables of entities, aliases and relations."""
