"""What a phrase can hint at. These are the keys of the phrase files."""

from enum import StrEnum, auto


class Label(StrEnum):
    """All that comes before a subject's first colon."""

    REPLY = auto()  # or a forward
    CALENDAR = auto()


class Word(StrEnum):
    """Single words, too common to look for in all mail. Advertisements address their reader."""

    CALL = auto()  # an imperative, if it starts a sentence
    PRONOUN = auto()  # you and we


class Role(StrEnum):
    """Words in a sender's name or address."""

    ROBOT = auto()
    NOTIFIER = auto()  # alerts@
    ROLE = auto()  # an organisation's address, which a person may be writing from
    GUARD = auto()  # security@
    TILL = auto()  # orders@
    SELLER = auto()  # offers@
    SHOP = auto()  # sells, but sends other mail too
    PUBLISHER = auto()
    INSTITUTION = auto()  # schools, doctors, authorities
    POSTMASTER = auto()


class Cue(StrEnum):
    """Words in a subject or text. Many count only in pairs, which spares listing each way to join them."""

    IDIOM = auto()  # hides the cues that start inside it: "due to"
    SUPPOSING = auto()  # what follows has not happened: "if your"
    NOT = auto()
    YOURS = auto()

    CODE = auto()  # names a one-time code
    SOME_CODE = auto()  # "your code is", which offers say too
    CODE_HINT = auto()  # makes a bare number one
    SIGN_IN = auto()
    ENTRY = auto()  # in a subject, and where nothing is being sold
    DISOWN = auto()  # "if you did not ask for this"
    CONFIRM = auto()
    PASSWORD = auto()
    RESET = auto()
    LOGIN = auto()
    UNUSUAL = auto()
    ALERT = auto()

    PAYMENT = auto()
    FAILED = auto()
    DUE = auto()
    UNPAID = auto()
    SETTLED = auto()
    JOURNEY = auto()
    CHANGED = auto()
    REROUTED = auto()  # both in one phrase
    CHECK_IN = auto()
    DELIVERY = auto()
    STUCK = auto()
    UNDELIVERED = auto()  # both in one phrase
    APPOINTMENT = auto()
    SOON = auto()
    RENEWABLE = auto()
    EXPIRING = auto()
    BOUNCE = auto()

    # Everyday words, which count only in a brief notice, but there at any distance from their partner.
    TROUBLE = auto()
    ACT = auto()  # asks the user to put something right
    DEADLINE = auto()
    AMOUNT = auto()
    CLOCK = auto()  # a time of day
    PAY = auto()
    PAID = auto()
    CARRIAGE = auto()  # goods are being packed, carried or handed over
    BOOKED = auto()
    ACCOUNT = auto()
    SAFETY = auto()
    ADDRESS = auto()
    DEVICE = auto()
    APPROVE = auto()
    LINK = auto()
    FLEETING = auto()  # works once, or for minutes

    RECEIPT = auto()  # enough by itself
    ORDER = auto()  # the user's own: enough in a subject that sells nothing
    PURCHASE = auto()
    PROGRESS = auto()
    PAPERWORK = auto()  # enough where nothing is being sold

    OFFER = auto()  # plainly sells; hides cues as an idiom does: "next order"
    APPEAL = auto()  # raises funds or campaigns
    PITCH = auto()  # sales talk
    HINT = auto()  # common in selling, and not rare elsewhere
    EDITORIAL = auto()
    STORY = auto()  # tells or reports, where an advertisement addresses
    SPONSOR = auto()  # the offer is somebody else's
    HEADLINE = auto()  # how articles are titled
    SERVICE = auto()
    SOCIAL = auto()
    MESSAGE = auto()  # someone wrote to the user through a service
    PERSONAL = auto()  # one person speaks
    COLD = auto()  # a salesperson's own letter
    WEB_VERSION = auto()
    FOOTER = auto()  # of mass mail
    AUTOMATED = auto()


# Something has happened to this one reader.
EVENTS = (Cue.ACT, Cue.APPROVE, Cue.BOOKED, Cue.CARRIAGE, Cue.FLEETING, Cue.PAID, Cue.SAFETY, Cue.TROUBLE)
# Or it may have.
OWN_AFFAIRS = frozenset(EVENTS).union(
    (Cue.CHANGED, Cue.CLOCK, Cue.DUE, Cue.FAILED, Cue.LOGIN, Cue.ORDER),
    (Cue.PASSWORD, Cue.RECEIPT, Cue.SERVICE, Cue.STUCK, Cue.UNUSUAL),
)
