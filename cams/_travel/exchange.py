"""One end of the exchange of files between attention and a bootstrap."""

from collections.abc import Callable

from cams._travel import store
from cams._wire.control import Contents, Want
from cams._wire.courier import Courier
from cams._wire.packets import encode

FILES = "~files"
_REQUEST = "~want"
_ASK_AGAIN_AFTER = 2.0
_BATCH = 32 << 20
_BATCH_COUNT = 500
"""A batch is stored on the loop of a supervisor, which must not fall silent for long."""


class Exchange:
    def __init__(self, courier: Courier, clock: Callable[[], float]) -> None:
        self.error = ""
        """Why the last files that came could not be stored."""
        self._courier = courier
        self._clock = clock
        self._ask_at = 0.0

    @property
    def may_ask(self) -> bool:
        return self._clock() >= self._ask_at and not self._courier.pending(_REQUEST)

    def ask(self, digests: list[str]) -> None:
        """Repeat this for as long as they are missing: the other end may not have them yet."""
        if digests and self.may_ask:
            self._ask_at = self._clock() + _ASK_AGAIN_AFTER
            self._courier.send(_REQUEST, encode(Want(digests[:_BATCH_COUNT])))

    def receive(self, message: Want | Contents) -> None:
        if isinstance(message, Contents):
            self._store(message.files)
        elif not self._courier.pending(FILES):
            files, size = [], 0
            for digest in message.digests:
                if size < _BATCH and (content := store.get(digest)) is not None:
                    files.append(content)
                    size += len(content)
            if files:
                self._courier.send(FILES, encode(Contents(files)))

    def _store(self, files: list[bytes]) -> None:
        try:
            for content in files:
                store.put(content)
        except OSError as error:
            self.error = f"cannot store files in {store.path_of('')}: {error.strerror}"
        else:
            self._ask_at = 0.0
            store.prune()
