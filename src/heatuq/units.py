"""Units as engineers write them: `kg/m2s`, `Btu/hr-ft2`, `W/m-K`, `psia`, `C`.

Pint does the algebra, on a vocabulary of our own. Its default one reads `C` as coulomb and `W/mK`
as watts per millikelvin, and takes a fifth of a second to load.
"""

import math
import re
import unicodedata
from functools import cache
from typing import Any, NamedTuple

from heatuq.errors import InputError, suggestion
from heatuq.variables import Variable, name_key

# name = definition = other spellings
DEFINITIONS = """\
m = [length] = meter = metre = meters = metres
kg = [mass]
s = [time] = sec = second = seconds
K = [temperature] = kelvin = degK
deg = [angle] = degree = degrees
mol = [substance]
A = [current] = amp
percent = 0.01
ppm = 1e-6
km = 1e3 * m
cm = 1e-2 * m
mm = 1e-3 * m
um = 1e-6 * m = μm = micron
nm = 1e-9 * m
inch = 0.0254 * m = inches
ft = 12 * inch = foot = feet
g = 1e-3 * kg = gram
mg = 1e-6 * kg
tonne = 1e3 * kg
lbm = 0.45359237 * kg = lb = lbs
klbm = 1e3 * lbm = klb
Mlbm = 1e6 * lbm = Mlb
ms = 1e-3 * s
min = 60 * s = minute = minutes
h = 3600 * s = hr = hour = hours
day = 24 * h = days
yr = 365.25 * day = year = years
Hz = 1 / s
degC = K; offset: 273.15 = C = celsius
degF = 5 / 9 * K; offset: 233.15 + 200 / 9 = F = fahrenheit
degR = 5 / 9 * K = R = rankine
rad = 57.29577951308232 * deg
L = 1e-3 * m ** 3 = l = litre = liter = litres = liters
dL = 0.1 * L
mL = 1e-3 * L = ml = cc
gal = 231 * inch ** 3 = gallon = gallons
gpm = gal / min
lpm = L / min
N = kg * m / s ** 2
mN = 1e-3 * N
kN = 1e3 * N
dyn = 1e-5 * N
lbf = 9.80665 * lbm * m / s ** 2
Pa = N / m ** 2
mPa = 1e-3 * Pa
kPa = 1e3 * Pa
MPa = 1e6 * Pa = mpa = MPA = Mpa
GPa = 1e9 * Pa
bar = 1e5 * Pa = bara
mbar = 100 * Pa
atm = 101325 * Pa
psia = lbf / inch ** 2 = psi
ksi = 1e3 * psia
cP = 1e-3 * Pa * s
J = N * m
kJ = 1e3 * J = KJ
MJ = 1e6 * J
kcal = 4186.8 * J
Btu = 1055.05585262 * J
kBtu = 1e3 * Btu
MBtu = 1e6 * Btu = MMBtu
W = J / s
mW = 1e-3 * W
kW = 1e3 * W = Kw
MW = 1e6 * W
GW = 1e9 * W
kWh = kW * h
V = W / A
"""
NO_UNIT = {"", "-", "--", "1", "none", "dimensionless", "unitless", "\u2013", "\u2014"}
GAUGE = {"psig", "barg", "kpag", "mpag"}
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_RUN_TOGETHER = {"mk": "m K", "kgk": "kg K", "kgc": "kg C"}
_FACTOR = re.compile(r"([^\W\d_]+)(?:\^?([-+]?\d+(?:\.\d+)?))?")
_MULTIPLIER = re.compile(r"x? ?(?:10\^|1e)([-+]?\d+)", re.IGNORECASE)
_SUPERSCRIPT = re.compile("[\u207b\u2070\u00b9\u00b2\u00b3\u2074-\u2079]+")


class Conversion(NamedTuple):
    """value * factor + offset; a difference, such as a deviation, takes the factor alone."""

    factor: float = 1.0
    offset: float = 0.0

    def __call__(self, values: Any) -> Any:
        return values * self.factor + self.offset


@cache
def registry() -> Any:
    import pint

    return pint.UnitRegistry(DEFINITIONS.splitlines())


@cache
def _spellings() -> dict[str, str]:
    lines = [line.split(" = ") for line in DEFINITIONS.splitlines()]
    return {"in": "inch"} | {word: line[0] for line in lines for word in (line[0], *line[2:])}


def _known_word(word: str, text: str) -> str:
    spellings = _spellings()
    if word in spellings:
        return spellings[word]
    if word.lower() in GAUGE:
        raise InputError(
            f"'{text}' is a gauge pressure. Add the atmosphere's pressure and write it as an "
            "absolute one, in psia, bar or kPa."
        )
    meanings = sorted({name for other, name in spellings.items() if other.lower() == word.lower()})
    if len(meanings) > 1:
        raise InputError(f"'{word}' could be {' or '.join(meanings)}. Write one of those.")
    if not meanings:
        hint = suggestion(word, spellings)
        hint = hint if hint.startswith("Did") else "Write it like 'kg/m^2/s', 'MPa' or 'psia'."
        raise InputError(f"the unit '{text}' is not known. {hint}")
    return meanings[0]


@cache
def _powers(text: str) -> tuple[float, tuple[tuple[str, float], ...]]:
    """A unit as a multiplier and powers of known words. All that follows a slash divides."""
    plain = unicodedata.normalize("NFKC", _SUPERSCRIPT.sub(r"^\g<0>", text.replace("º", "°")))
    plain = plain.strip().replace("\u2212", "-").replace("**", "^").replace("%", "percent")
    if plain.lower() in NO_UNIT:
        return 1.0, ()
    plain = re.sub(r"(?:°|deg(?:rees?)?)\s*([CFKR])\b", r"deg\1", plain, flags=re.IGNORECASE)
    plain = re.sub(r"\^\((-?[\d.]+)\)", r"^\1", plain.replace("°", "deg"))
    multiplier = 1.0
    if scaled := _MULTIPLIER.match(plain):
        multiplier, plain = 10.0 ** int(scaled[1]), plain[scaled.end() :]
    powers = []
    for position, part in enumerate(plain.removeprefix("1").split("/")):
        part = _RUN_TOGETHER.get(part.lower().strip("() "), part) if position else part
        if _FACTOR.sub("", part).strip(" *.\u00b7\u22c5-()"):
            raise InputError(f"the unit '{text}' cannot be read. Write it like 'kg/m^2/s'.")
        for word, exponent in _FACTOR.findall(part):
            powers.append((_known_word(word, text), float(exponent or 1) * (-1 if position else 1)))
    if not powers or re.search(r"\([^)]*/.*\)[^/]|/.*\([^)]*/|\)\^?\d", plain):
        raise InputError(f"the unit '{text}' cannot be read. Write it like 'kg/m^2/s'.")
    return multiplier, tuple(powers)


def is_unit(text: str) -> bool:
    try:
        _powers(text)
    except InputError:
        return False
    return True


def is_temperature(text: str) -> bool:
    scales = [(("K", 1),), (("degC", 1),), (("degF", 1),), (("degR", 1),)]
    return is_unit(text) and _powers(text)[1] in scales


def in_base_units(value: Any, unit: str) -> Any:
    """A pint quantity in SI base units."""
    multiplier, powers = _powers(unit)
    parsed = registry().parse_units(" * ".join(f"{word} ** {power:g}" for word, power in powers))
    return registry().Quantity(value * multiplier, parsed).to_root_units()


@cache
def to_si(unit: str) -> Conversion:
    offset = float(in_base_units(0.0, unit).magnitude)
    # A large probe keeps the offset from costing the factor its digits.
    return Conversion((float(in_base_units(2.0**40, unit).magnitude) - offset) / 2.0**40, offset)


@cache
def conversion(source: str, target: str) -> Conversion:
    if source == target:
        return Conversion()
    if in_base_units(1.0, source).dimensionality != in_base_units(1.0, target).dimensionality:
        if not _powers(source)[1]:
            raise InputError(
                f"it has no unit, and units are never guessed. Add one, like {target}."
            )
        wanted = f"Use a unit of the same kind as {target}." if target else "Give a bare number."
        raise InputError(f"{source} is the wrong kind of unit here. {wanted}")
    start, end = to_si(source), to_si(target)
    return Conversion(start.factor / end.factor, (start.offset - end.offset) / end.factor)


def split_quantity(written: str | float) -> tuple[float, str]:
    """'15.5 MPa' as (15.5, 'MPa')."""
    text = str(written).strip().replace("\u2212", "-")
    if re.match(r"[-+]?\d+,\d", text):
        raise InputError(f"the comma in '{text}' is ambiguous. Use a decimal point and no commas.")
    match = re.fullmatch(rf"({NUMBER})\s*(.*)", text)
    # A trailing dash may be an accountant's minus sign.
    if not match or not math.isfinite(float(match[1])) or match[2].startswith("-"):
        raise InputError(f"'{text}' is not a number. Write it like 0.05 or \"15.5 MPa\".")
    return float(match[1]), match[2]


def value_of(written: str | float, variable: Variable, *, difference: bool = False) -> float:
    """A number with its unit, or a name such as 'heptane', in the variable's unit."""
    if variable.named and isinstance(written, str) and written.strip()[:1].isalpha():
        for name, value in variable.named.items():
            if name_key(name) == name_key(written):
                return value
        raise InputError(f"'{written}' is not a known name. {suggestion(written, variable.named)}")
    number, unit = split_quantity(written)
    convert = conversion(unit, variable.unit)
    # Fifteen digits drop the noise of the conversion, so 15.5 MPa is 15500 kPa exactly.
    return float(f"{number * convert.factor if difference else convert(number):.15g}")
