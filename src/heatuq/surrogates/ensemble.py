"""Evaluating an ensemble with numpy, tile by tile, so that members x rows is never held."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from heatuq.arrays import Columns, Floats, row_count, take
from heatuq.surrogates.density import Density
from heatuq.surrogates.encoding import Encoding
from heatuq.surrogates.network import Network, tiles
from heatuq.threads import for_each

BLOCK_ROWS = 65_536


class Consensus(NamedTuple):
    """What the members say of each row, in the link's units."""

    centre: Floats
    spread: Floats


class Conditions(NamedTuple):
    """All that the size of the error may depend on."""

    centre: Floats
    spread: Floats
    terms: Floats  # (terms, rows)
    widening: Floats
    nearby: Floats


@dataclass(frozen=True)
class Ensemble:
    encoding: Encoding
    network: Network
    density: Density
    trimmed: bool  # the CHF paper's mean, without members beyond 1.5 interquartile ranges
    _double: list[Network] = field(default_factory=list, compare=False, repr=False)

    def _network(self, precise: bool) -> Network:
        if precise and not self._double:
            self._double.append(self.network.astype(np.float64))
        return self._double[0] if precise else self.network

    def consensus(self, columns: Columns, *, precise: bool = False) -> Consensus:
        network, rows = self._network(precise), row_count(columns)
        result = Consensus(np.empty(rows), np.empty(rows))
        for start in range(0, rows, BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            features, offset = self.encoding.encode(take(columns, block))
            result.centre[block], result.spread[block] = self._pool(network, features, offset)
        return result

    def _pool(self, network: Network, features: Floats, offset: Floats) -> Consensus:
        result = Consensus(np.empty_like(offset), np.empty_like(offset))

        def pool_tile(tile: slice) -> None:
            links = self._links(network, features[:, tile], offset[tile])
            result.centre[tile], result.spread[tile] = self.combine(links)

        for_each(pool_tile, list(tiles(len(offset))), worthwhile=len(offset) > 64)
        return result

    def _links(self, network: Network, features: Floats, offset: Floats) -> Floats:
        links = network(features).astype(float)
        links *= self.encoding.target_scale
        links += offset
        return links

    def member_links(self, columns: Columns, members: slice, *, precise: bool = False) -> Floats:
        """(members, rows): for a few members, or a few rows, at a time."""
        network = self._network(precise).select(members)
        features, offset = self.encoding.encode(columns)
        links = np.empty((network.members, len(offset)))

        def fill(tile: slice) -> None:
            links[:, tile] = self._links(network, features[:, tile], offset[tile])

        for_each(fill, list(tiles(len(offset))), worthwhile=len(offset) > 64)
        return links

    def combine(self, links: Floats) -> Consensus:
        if len(links) == 1:
            return Consensus(links[0], np.zeros(links.shape[1]))
        centre = links.mean(0)
        deviations = links - centre
        spread = np.sqrt(np.einsum("mr,mr->r", deviations, deviations) / (len(links) - 1))
        if self.trimmed:
            values = without_outliers(self.encoding.unlink(links))
            centre = self.encoding.link(np.nanmean(values, 0))
        return Consensus(centre, spread)

    def conditions(self, columns: Columns, consensus: Consensus) -> Conditions:
        points = self.encoding.locate(columns)
        nearby = self.density.nearby(points)
        level = (consensus.centre - self.encoding.link_centre) / self.encoding.link_scale
        soft = 3 * np.tanh(np.vstack([points, level]) / 3)
        terms = np.vstack([np.ones(len(level)), soft, soft**2 - 1])
        return Conditions(*consensus, terms, self.density.widening(nearby), nearby)


def without_outliers(values: Floats) -> Floats:
    """Members' predictions, NaN where they lie 1.5 interquartile ranges beyond the quartiles."""
    low, high = np.quantile(values, [0.25, 0.75], axis=0)
    reach = 1.5 * (high - low)
    return np.where((values >= low - reach) & (values <= high + reach), values, np.nan)
