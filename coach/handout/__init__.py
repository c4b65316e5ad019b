"""`coach init`: writes a hand-out, and updates one."""
