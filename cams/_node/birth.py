"""From what a new process is told to an agent's class that is ready to run."""

import os
import sys
from typing import Any, NamedTuple

from cams._agent import Agent, create_for_node, prepare
from cams._files import node_folder
from cams._filesync.unpacking import relocated, tree_of, unpack
from cams._logs import node_logger, set_level
from cams._society.interface import make_config
from cams._society.loading import load_agent
from cams._society.tables import fitting, located
from cams._wire.control import Birth


class Prepared(NamedTuple):
    agent_class: type[Agent]
    settings: dict[str, Any]
    """As the society is to state them: with those that were inherited, and with the user's own paths."""
    config: Any

    def create(self, birth: Birth) -> Agent:
        set_level(birth.name, birth.log_level)
        folder, log = node_folder(birth.society, birth.name), node_logger(birth.name)
        return create_for_node(
            self.agent_class, self.config, birth.name, folder, birth.seed, log, birth.incarnation
        )


def enter_folder(birth: Birth) -> dict[str, str]:
    """Go to the node's working folder. Returns where the files that have travelled with it are now."""
    if birth.folder:
        os.chdir(birth.folder)
    return unpack(birth.files, tree_of(birth.id), birth.node.agent) if birth.files else {}


def load_and_prepare(birth: Birth) -> Prepared:
    paths = enter_folder(birth)
    sys.path_importer_cache.clear()  # The module may be newer than this process.
    agent_class = load_agent(paths.get(birth.node.agent, birth.node.agent))
    settings = fitting(birth.inherited, agent_class.Config) | birth.node.config
    with located(f"nodes.{birth.name}."):
        config = make_config(agent_class, relocated(settings, paths))
    prepare(agent_class, config)
    return Prepared(agent_class, settings, config)
