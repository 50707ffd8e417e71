from cams._wire import keys

KEY = "cams1-" + "ab" * 32


def test_a_key_file_copied_from_another_system_is_trusted_and_can_be_forgotten(cams_home):
    folder = cams_home / "keys" / "trusted"
    folder.mkdir(parents=True)
    (folder / "ai.PUB").write_text(f"{KEY.upper()}\r\n", "utf-16")
    (folder / "._ai.pub").write_bytes(b"\0\5\x16\7")
    assert keys.trusted() == {"ai": KEY}
    keys.trust("ai", KEY.replace("ab", "cd"))
    assert keys.trusted() == {"ai": KEY.replace("ab", "cd")}
    keys.forget("ai")
    assert keys.trusted() == {}
