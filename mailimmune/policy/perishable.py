"""Mail that is useless unless it is seen soon: sign-in codes, password resets and invitations."""

import re

from mailimmune.mail.message import Mail

# These messages say what they are at once; further down, footers of newsletters use the same words.
_OPENING_CHARACTERS = 400

_CODE = re.compile(
    r"(verification|security|sign[- ]?in|log[- ]?in|confirmation|authentication|access|one[- ]time)"
    r" (code|pin|passcode|password)|(sign[- ]?in|log[- ]?in|magic) link|\b(otp|2fa)\b"
    r"|\d{4} is your [\w ]{0,30}code|your [\w ]{0,30}code( is:?|:) ?\d{3}"
    r"|(verify|confirm) your (new )?e-?mail"
    r"|(bestätigungs|sicherheits|anmelde|verifizierungs|verificatie)code"
    r"|code de (vérification|sécurité|connexion)|c[óo]di(go|ce) d[ei] (verifica|seguridad|acceso)"
    r"|код подтверждения|验证码|驗證碼|[認確][証認]コード|인증 ?(번호|코드)"
)
_RESET = re.compile(
    r"password (reset|recovery)|(reset|recover) (your|the|my) [\w ]{0,30}password|reset password"
    r"|passwort[\w ]{0,20}zurück(zu)?setzen|réinitialis[\w ]{0,25}mot de passe"
    r"|restablece[\w ]{0,15}contraseña|сброс пароля|重置密码"
)
_INVITATION = re.compile(r"^(updated )?(invitation|einladung|invitación)( ?:)")
_CALENDAR_TYPES = {"text/calendar", "application/ics"}

# Finding one of these is far cheaper than running the patterns, and most mail has none.
_CUES = ("code", "código", "codice", "pass", " pin", " link", "otp", "2fa", "verify your", "confirm your")


def perishable_kind(mail: Mail) -> str | None:
    subject = mail.envelope.subject.lower()
    if _INVITATION.match(subject) or _CALENDAR_TYPES.intersection(mail.content_types):
        return "an invitation"
    opening = f"{subject}\n{mail.text[:_OPENING_CHARACTERS].lower()}"
    if opening.isascii() and not any(cue in opening for cue in _CUES):
        return None
    if _RESET.search(opening):
        return "a password reset"
    return "a sign-in code" if _CODE.search(opening) else None
