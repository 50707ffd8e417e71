"""One end of the exchange of files between attention and a bootstrap."""

from collections.abc import Callable

from cams._filesync import store
from cams._wire.channel import Channel
from cams._wire.control import FileContents, FileRequest
from cams._wire.packets import encode

FILES = "~files"
_REQUEST = "~want"
_ASK_AGAIN_AFTER = 2.0
_BATCH = 32 << 20
_BATCH_COUNT = 500
"""A batch is stored on the loop of a supervisor, which must not fall silent for long."""


class FileExchange:
    def __init__(self, channel: Channel, clock: Callable[[], float]) -> None:
        self.error = ""
        """Why the last files that came could not be stored."""
        self._channel = channel
        self._clock = clock
        self._ask_at = 0.0

    @property
    def may_ask(self) -> bool:
        return self._clock() >= self._ask_at and not self._channel.pending(_REQUEST)

    def ask(self, digests: list[str]) -> None:
        """Repeat this for as long as they are missing: the other end may not have them yet."""
        if digests and self.may_ask:
            self._ask_at = self._clock() + _ASK_AGAIN_AFTER
            self._channel.send(_REQUEST, encode(FileRequest(digests[:_BATCH_COUNT])))

    def receive(self, message: FileRequest | FileContents) -> None:
        if isinstance(message, FileContents):
            self._store(message.files)
        elif not self._channel.pending(FILES):
            files, size = [], 0
            for digest in message.digests:
                if size < _BATCH and (content := store.get(digest)) is not None:
                    files.append(content)
                    size += len(content)
            if files:
                self._channel.send(FILES, encode(FileContents(files)))

    def _store(self, files: list[bytes]) -> None:
        try:
            for content in files:
                store.put(content)
        except OSError as error:
            self.error = f"cannot store files in {store.path_of('')}: {error.strerror}"
        else:
            self._ask_at = 0.0
            store.prune()
