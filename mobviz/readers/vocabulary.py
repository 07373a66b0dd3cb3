"""The roles a column can play, and the names that exports give them."""

import re
import unicodedata
from functools import lru_cache

Roles = dict[str, str]  # role -> column

_POSITION = ("point", "north_south", "east_west")
_LOCATED = ("lat", "lon", *_POSITION)
_DATES = ("date", "end_date")
# The roles each kind of table needs, and those it may have.
KINDS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "fixes": (
        ("time", "lat", "lon"),
        (
            *("user", "track", "alt", "accuracy", "date", "argos_class", "outlier"),
            *(*_POSITION, "other", "other_lat", "other_lon"),
        ),
    ),
    "visits": (
        ("place", "start", "end"),
        ("user", "track", "area", "duration", "status", "session", "delay", *_DATES, *_LOCATED),
    ),
    "events": (
        ("place", "time"),
        (
            *("user", "track", "area", "duration", "end"),
            *("other", "other_place", "other_area", "other_lat", "other_lon", *_DATES, *_LOCATED),
        ),
    ),
    "encounters": (
        ("user_b", "start"),
        ("user_a", "place", "end", "duration", "status", *_DATES, *_LOCATED),
    ),
    "ties": (("user_b",), ("user_a", "count", "time", "kind", "declared", "date")),
    "places": (("place", "lat", "lon"), ("name", "area", *_POSITION)),
    "individuals": ((), ("user",)),
}

# Best first, as `normalise` writes them.
_NAMES = {
    "user": """user userid uid individuallocalidentifier individualid individual mmsi person
        personid participant participantid subject subjectid animal animalid username subscriber
        subscriberid caller callerid callingparty callinguser callingnumber callingmsisdn anumber
        aparty ego egoid student studentid vehicle
        vehicleid taxi taxiid cab cabid driver driverid vessel vesselid ship shipid bird birdid
        icao24 objectid agent agentid device deviceid devicemac client clientid clientmac
        callingstationid imsi msisdn imei collar collarid taglocalidentifier tagid mac macaddress
        transmitter transmitterid trajid trajectoryid trackid tid callsign flight flightid""",
    "track": "studyname studyid",
    "time": """time timestamp datetime trackedat basedatetime t ts epoch unixtime unixtimestamp
        eventtimestamp recordedat checkintime eventtime calltime gpstime fixtime acquisitiontime
        localtime timelocal localdatetime datetimelocal dateandtime studylocaltimestamp when
        createdat timeofday hour""",
    "date": "date day startdate gpsdate localdate calldate",
    "lat": """lat latitude locationlat latitudee7 gpslat gpslatitude decimallatitude positionlat
        latitud breitengrad y ycoord ycoordinate pointy posy northing utmnorthing utmy""",
    "lon": """lon lng long longitude locationlong locationlon locationlng longitudee7 gpslon gpslng
        gpslongitude decimallongitude positionlong longitud langengrad x xcoord xcoordinate pointx
        posx easting utmeasting utmx""",
    "point": "geometry geom wkt point center thegeom",
    "north_south": "ns northsouth nsindicator lathemisphere latitudehemisphere latdir latns latref",
    "east_west": """ew eastwest ewindicator lonhemisphere longitudehemisphere londir longdir lonew
        lonref""",
    "argos_class": "argoslc lc locationclass argosclass argoslocationclass locclass locquality",
    "outlier": """manuallymarkedoutlier algorithmmarkedoutlier importmarkedoutlier outlier
        isoutlier""",
    "alt": """alt altitude elevation ele heightabovemsl heightaboveellipsoid geoaltitude
        baroaltitude""",
    "accuracy": """accuracy horizontalaccuracy locationerrornumerical eobshorizontalaccuracyestimate
        gpsaccuracy hacc horizontalerror argoserrorradius errorradius""",
    "place": """place placeid location locationid locid poi poiid venue venueid ap apid apname apmac
        accesspoint bssid calledstationid antenna antennaid tower towerid celltower celltowerid cell
        cellid building buildingid room site siteid station stationid receiver placename
        locationname startcell firstcell cgi ci cid eci nci receiverid btsid nasidentifier
        nasipaddress""",
    "area": """enodeb enodebid enbid gnbid lac tac locationarea locationareacode trackingareacode
        area""",
    "other_place": "",
    "other_area": "",
    "other_lat": "",
    "other_lon": "",
    "start": """start starttime startedat startdatetime starttimestamp begin begintime arrival
        arrivaltime arrived sessionstart acctstarttime callstart callstarttime contactstart
        encounterstarttime colocationstarttime encounterstart connecttime firstseen entrytime
        checkin firsttime onset""",
    "end": """end endtime finishedat endedat enddatetime endtimestamp stop stoptime finish departure
        departuretime departed leavingdatetime sessionend encounterendtime colocationendtime
        encounterend acctstoptime callend callendtime contactend disconnecttime exittime lastseen
        checkout checkouttime lasttime terminus""",
    "end_date": "enddate",
    "duration": """duration callduration sessiontime accesssessiontime acctsessiontime
        sessionduration sessionlength contactduration encounterduration encounterlength dwell
        dwelltime dur seconds minutes""",
    "status": """status accesssessionstatus acctstatustype sessionstatus statustype event action
        eventtype recordtype""",
    "session": "acctsessionid sessionid",
    "delay": "acctdelaytime",
    "other": """other otherparty otheruser otherid correspondent correspondentid callee calleeid
        called calledid calledparty calleduser callednumber calledmsisdn bnumber bparty
        recipient contact contactid friend friendid alter
        alterid peer partner""",
    "user_a": """usera user1 useri userid1 user1id useraid persona person1 ida id1 uid1 node1 source
        src from sender i""",
    "user_b": """userb user2 userj userid2 user2id userbid personb person2 idb id2 uid2 node2 target
        dst to j""",
    "count": "count weight contacts calls ncontacts ncalls frequency strength n",
    "kind": "kind type relation relationship tie tietype interaction",
    "declared": "declared",
    "name": "name label title",
}
ROLES = tuple(_NAMES)
_ROLE_AND_RANK = {
    name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names.split())
}
_UNIT = re.compile(
    r"utc|gmt|wgs84|deg(rees)?|dd|m|met(er|re)s|ft|feet|ms|millis(econds)?"
    r"|s|secs?|seconds|mins?|minutes|h|hrs?|hours|iso|unix|epoch|local"
)
# A call record may give each party's place: caller_tower, callee_tower.
_CALLER = {"caller", "calling", "originating", "sender", "served"}
_CALLEE = {"callee", "called", "terminating", "recipient", "receiver", "other", "peer", "partner"}
_FROM = {"a", "from", "source", "src", "orig", "origin"}
_TO = {"b", "to", "target", "dst", "dest", "destination", "term"}
_TOWER = re.compile(r"cell|tower|antenna|bts|cgi|e?ci")
_SIDES = dict.fromkeys("1ai", "user_a") | dict.fromkeys("2bj", "user_b")
_SENSOR = re.compile(r"(badge|tag|logger|node|ind|phone)(id)?")
_TRACK_WORDS = re.compile(
    r"device|tag|collar|track|trajectory|study|project|deployment|logger|serial|imei|phone"
    r"|transmitter|ptt"
)
_EPISODE_WORDS = re.compile(
    r"trip|journey|tour|route|track|seg(ment)?|leg|lap|stage|burst|session|phase|period|day|date"
    r"|week|month|season|year|mode|state|label|behaviou?r|file|folder|device"
)
_RECORD_WORDS = re.compile(
    r"provider|source|sensor|network|signal|rssi|quality|accuracy|fix|[hvp]?dop|sats?|satellites"
    r"|speed|[sc]og|rot|bearing|heading|course|direction|interaction|activity|travelstate|visible|outlier"
    r"|height|time|second|ms|event|acct\w*|hour|minute|weekday|timezone|utm|comments?|voltage|battery|temp(erature)?"
)
_PLACE_WORDS = re.compile(
    r"category|type|venue|place|poi|address|street|zip|postcode|city|town|region|country|floor"
    r"|building|room|zone|area|ssid|vlan|rating"
)


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """`startTime (UTC)` is start, time, utc."""
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).lower()))


def normalise(name: str) -> str:
    return "".join(words(name))


@lru_cache(maxsize=4096)
def meaning(name: str) -> tuple[str, int] | None:
    """The role that a column's name suggests, and its rank among that role's names."""
    without_remark = re.sub(r"[(\[].*", "", name)
    without_units = "".join(word for word in words(without_remark) if not _UNIT.fullmatch(word))
    known = _ROLE_AND_RANK.get(normalise(name)) or _ROLE_AND_RANK.get(without_units)
    return known or _of_a_party(words(name)) or _of_a_pair(normalise(name))


def role_of(name: str) -> str | None:
    return sense[0] if (sense := meaning(name)) else None


def is_coordinate(name: str) -> bool:
    return role_of(name) in ("lat", "lon")


def has_word(name: str, pattern: str | re.Pattern[str]) -> bool:
    """Whether one of the name's words fits the pattern."""
    return any(re.fullmatch(pattern, word) for word in words(name))


def _of_a_party(said: tuple[str, ...]) -> tuple[str, int] | None:
    for party, ends, prefix in ((_CALLER, _FROM, ""), (_CALLEE, _TO, "other_")):
        rest = "".join(word for word in said if word not in party | ends)
        role, rank = _ROLE_AND_RANK.get(rest, ("user" if rest in ("id", "number") else "", 99))
        is_party = not party.isdisjoint(said)
        # from_station is where a trip began, but from_cell is where the caller was.
        if role == "area" or (role == "place" and (is_party or _TOWER.match(rest))):
            return prefix + role, rank
        if is_party and role in ("user", "lat", "lon"):
            return (prefix + role).removesuffix("_user"), rank
    return None


def _of_a_pair(plain: str) -> tuple[str, int] | None:
    """badge1 and badge2, or animal_a and animal_b."""
    stem, side = plain[:-1], _SIDES.get(plain[-1:])
    is_id = _ROLE_AND_RANK.get(stem, ("",))[0] == "user" or _SENSOR.fullmatch(stem)
    return (side, len(_ROLE_AND_RANK)) if side and is_id else None


def names_a_track(name: str) -> bool:
    """Whether a column of this name could tell individuals, or their devices, apart."""
    return role_of(name) in ("user", "track") or has_word(name, _TRACK_WORDS)


def names_an_episode(name: str) -> bool:
    """Whether a column of this name divides one individual's time, as trips and days do."""
    return has_word(name, _EPISODE_WORDS)


def describes_a_place(name: str) -> bool:
    return has_word(name, _PLACE_WORDS)


@lru_cache(maxsize=4096)
def describes_a_record(name: str) -> bool:
    """Whether a column of this name says when, where or how a record was made, and not of whom."""
    is_of_whom = role_of(name) in (None, "user", "track", "name", "kind", "area")
    return not is_of_whom or has_word(name, _RECORD_WORDS)


@lru_cache(maxsize=4096)
def unit_scale(name: str, role: str) -> float:
    """What turns the unit in a column's name into degrees, metres or seconds."""
    if role in ("lat", "lon"):
        return 1e-7 if normalise(name).endswith("e7") else 1.0
    scales = {"ft|feet": 0.3048}
    if role in ("duration", "time"):
        scales = {"ms|millis(econds)?": 1e-3, "mins?|minutes?": 60, "h|hrs?|hours?": 3600}
        scales["days?"] = 86_400
    return next((scale for unit, scale in scales.items() if has_word(name, unit)), 1.0)
