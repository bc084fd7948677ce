"""How far two rows agree, in one field or as wholes."""
