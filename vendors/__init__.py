"""The vendors. Plain Python: nothing here knows Django or the database."""

from vendors.aliyun import ALIYUN
from vendors.chatgpt import CHATGPT
from vendors.compatible import compatible_vendor
from vendors.doubao import DOUBAO
from vendors.echo import ECHO
from vendors.moonshot import MOONSHOT
from vendors.ollama import OLLAMA
from vendors.types import Vendor

BUILT_IN = {vendor.name: vendor for vendor in (CHATGPT, DOUBAO, ALIYUN, MOONSHOT, OLLAMA, ECHO)}


def vendor_named(name: str) -> Vendor:
    return BUILT_IN.get(name) or compatible_vendor(name)
