"""Looking for proofs and for points. Nothing here is trusted: the kernel checks what it finds."""
