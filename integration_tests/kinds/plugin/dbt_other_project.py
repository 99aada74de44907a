"""A dbt plugin that supplies another project's public model, as dbt Mesh and dbt-loom do."""

from dbt.plugins.manager import dbt_hook, dbtPlugin
from dbt.plugins.manifest import ModelNodeArgs, PluginNodes


class OtherProject(dbtPlugin):
    @dbt_hook
    def get_nodes(self):
        nodes = PluginNodes()
        nodes.add_model(ModelNodeArgs("rates", "treasury", "rates", "fx", "bank", access="public"))
        return nodes


plugins = [OtherProject]
