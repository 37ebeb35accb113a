"""Files and contracts that come from the dashboard, whose users may have no access to the server itself."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..contract import Contract, ContractLike, as_contract
from ..errors import ContractError
from ..model.cards import Recheck
from ..store.contracts import ContractVersion, contract_versions
from .base import WorkspaceBase

if TYPE_CHECKING:
    from ..queries.drafting import Preview


class Editing(WorkspaceBase):
    def preview(self, source: Path, contract: ContractLike | None = None, suggest: bool = True) -> Preview:
        """How a file reads under a contract's `read:` settings, its profile, and rules that it suggests."""
        from ..queries.drafting import preview

        self.user.require_admin("add data")
        return preview(self._store, source, as_contract({} if contract is None else contract), suggest)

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
        from ..review.recheck import recheck, release_orphans

        with self._store.session():
            contract, latest = self.draft_contract(dataset, text), self.contract_versions(dataset)[-1]
            if version not in (None, latest.version):
                raise ContractError(
                    f"{latest.author} saved version {latest.version} while you were editing. "
                    "Copy your text, reload the page, and make your change to that version."
                )
            result = recheck(self._store, dataset, contract, self.user.name, given=False, preview=preview)
        if result.released and not preview:
            release_orphans(self._store, dataset, self.user.name)
        return result

    def contract_versions(self, dataset: str) -> list[ContractVersion]:
        """Oldest first. Where columns are masked, each text is the current contract's settings alone."""
        with self._store.session() as db:
            current, versions = self.contract(dataset), contract_versions(db, dataset)
            return [replace(one, text=current.text) for one in versions] if self._mask(dataset) else versions
