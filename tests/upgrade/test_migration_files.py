import json

import pytest

from tests.support.processes import ROOT
from tests.upgrade.migration_digests import digest_without_imports, migration_digests
from tests.upgrade.snapshot import FORMATS

pytestmark = pytest.mark.standalone

MIGRATION = "import hub.ids\n\noperations = [Field(default=hub.ids.new_id, max_length=32)]\n"


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_released_migrations_are_unchanged(folder):
    released, today = json.loads((folder / "migrations.json").read_text()), migration_digests(ROOT)
    changed = [path for path, digest in released.items() if today.get(path) != digest]
    assert released
    assert not changed, "These have been released. Put them back, and add a new migration."


def test_a_moved_import_keeps_the_digest():
    moved = MIGRATION.replace("hub.ids", "hub.base.identifiers")
    assert digest_without_imports(moved) == digest_without_imports(MIGRATION)


def test_a_changed_operation_changes_the_digest():
    changed = MIGRATION.replace("32", "64")
    assert digest_without_imports(changed) != digest_without_imports(MIGRATION)
