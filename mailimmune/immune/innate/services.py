"""Marks that widely used mail services leave in headers."""

import re

CAMPAIGN_FIELDS = {"list-unsubscribe", "x-campaign", "x-campaignid", "x-rpcampaign"}
MAILING_FIELDS = {
    "x-csa-complaints",  # the Certified Senders Alliance
    "x-mailgun-sid",
    "x-mandrill-user",
    "x-msfbl",  # SparkPost
    "x-pm-message-id",  # Postmark
    "x-ses-outgoing",  # Amazon
    "x-sg-eid",  # SendGrid
}
LIST_SERVER_FIELDS = {"mailing-list", "x-mailing-list", "x-mailman-version"}
TRACKER_FIELDS = {
    "x-bugzilla-reason",
    "x-gitea-reason",
    "x-github-reason",
    "x-gitlab-project",
    "x-jira-fingerprint",
}
NETWORK_FIELDS = {"x-facebook-notify", "x-linkedin-class"}
PUBLISHING_FIELDS = {"x-beehiiv-type", "x-newsletter"}

# In a network's address or headers.
DIRECT_MESSAGES = ("inmail", "messaging", "mention")

# In the sender's domain.
NETWORK = re.compile(
    r"(?:^|\.)(?:academia-mail|bsky|facebook(?:mail)?|flickr|goodreads|instagram|linkedin|nextdoor|pinterest"
    r"|quora|reddit(?:mail)?|researchgate(?:mail)?|snapchat|soundcloud|strava|threads|tiktok|tumblr|twitch"
    r"|twitter|vk|x|xing|youtube)\.\w+$"
)
FREE_MAIL = re.compile(
    r"(?:aol|fastmail|gmail|gmx|googlemail|hotmail|icloud|laposte|libero|live|mailbox|me|msn|outlook|posteo"
    r"|proton(?:mail)?|t-online|web|yahoo|yandex)(?:\.com?)?\.\w+$"
)
MAILING_HOST = re.compile(r"(?:e|em|eml|emails?|mail(?:ing|er)|news\w*|info|mkt|notif\w+)\d*\.[^.]+\.")

# In the sender's domain, List-Id, List-Unsubscribe or Return-Path.
PUBLISHING_PLATFORMS = ("substack", "beehiiv", "buttondown", "ghost.io", "steadyhq", "/unsubscribe/?uuid=")
SELLING_PLATFORMS = ("klaviyo", "kmail-lists", "omnisend", "emarsys", "listrak", "bluecore", "shopifyemail")

# A return path for each recipient tells a service whose mail bounced. Forwarders' do not count.
TRACKED_RETURN = re.compile(r"(?!<?(?:srs\d|prvs=|btv1=)|.*\+caf_=)(?:.*bounce|(?=[^@]*\d)[^@]{32,}@)")
