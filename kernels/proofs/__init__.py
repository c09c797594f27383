"""Proofs and signed checkpoints. Nothing here needs a store, so an auditor can check them anywhere."""
