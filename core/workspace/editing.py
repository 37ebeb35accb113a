"""Contracts that come from the dashboard, whose users may have no access to the server itself."""

from dataclasses import replace

from ..contract import Contract
from ..errors import ContractError
from ..model.cards import Recheck
from ..store.contracts import ContractVersion, contract_versions
from .base import WorkspaceBase


class Editing(WorkspaceBase):
    def draft_contract(self, dataset: str, text: str) -> Contract:
        """Typed YAML as a contract. It may reach nothing outside the workspace that the current one does not."""
        from ..queries.drafting import confined_contract

        self.user.require_admin("write a contract")
        with self._store.session():
            previous = self.contract(dataset) if dataset in self.datasets() else None
        contract = confined_contract(text, self.folder, previous)
        if contract.dataset not in (None, dataset, previous and previous.dataset):
            raise ContractError(
                f"The contract names the dataset '{contract.dataset}', but this is '{dataset}'. Correct that line."
            )
        return contract

    def edit_contract(self, dataset: str, text: str, preview: bool = False, version: int | None = None) -> Recheck:
        """Saves typed YAML and checks held rows again. With `version`, only if that is still the current one."""
        from ..review.recheck import recheck

        contract = self.draft_contract(dataset, text)
        return recheck(self._store, dataset, contract, self.user.name, given=False, preview=preview, seen=version)

    def restore_contract(self, dataset: str, version: int) -> Recheck:
        """Saves an earlier version as the newest, and checks held rows again."""
        from ..queries.drafting import ensure_same_places
        from ..review.recheck import recheck

        self.user.require_admin("restore a contract")
        versions = self.contract_versions(dataset)
        if not (earlier := next((one.contract for one in versions if one.version == version), None)):
            raise ContractError(f"The contract of {dataset} has no version {version}. Choose another.")
        ensure_same_places(earlier, versions[-1].contract)
        return recheck(self._store, dataset, earlier, self.user.name, False, False, seen=versions[-1].version)

    def contract_versions(self, dataset: str) -> list[ContractVersion]:
        """Oldest first. Where columns are masked, each text is the current contract's settings alone."""
        with self._store.session() as db:
            current, versions = self.contract(dataset), contract_versions(db, dataset)
            return [replace(one, text=current.text) for one in versions] if self._mask(dataset) else versions
