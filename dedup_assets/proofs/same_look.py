from dedup_assets.proofs.base import Proof


class SameLook(Proof):
    def differences(self, a, b):
        return None
