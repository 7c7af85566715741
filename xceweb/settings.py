"""Settings. All that an operator may change comes from XCEWEB_* variables: see docs/reference/commands.md."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import environ
from django.utils.functional import lazy
from platformdirs import user_data_path

from scenarios.text import MAX_FILE_BYTES, MEGABYTE
from xceweb import environment, gitea_login

# For switches only: it takes text that starts with `$` for the name of another variable, and a secret may start so.
env = environ.Env()

# An installed package holds its templates and static files; a checkout has them at its top level.
_package = Path(__file__).resolve().parent
ASSETS_DIR = _package
if not (_package / "templates").is_dir():
    ASSETS_DIR = _package.parent

DATA_DIR = Path(os.getenv("XCEWEB_DATA_DIR", "") or user_data_path("xceweb")).expanduser().resolve()
with suppress(OSError):  # Commands that need no database run without it; the others report it.
    DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

DEBUG = env.bool("XCEWEB_DEBUG", False)
SECRET_KEY = os.getenv("XCEWEB_SECRET_KEY", "") or lazy(environment.generated_key, str)(DATA_DIR)
DATABASES = {"default": environment.database(os.getenv("XCEWEB_DATABASE_URL", ""), DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# Sign-in throttling counts here, so every process and host sees the same attempts.
CACHES = {"default": {"BACKEND": "django.core.cache.backends.db.DatabaseCache", "LOCATION": "xceweb_cache"}}

# The public address.
_url = environment.base_url(os.getenv("XCEWEB_BASE_URL", ""))
BASE_URL = _url.geturl()
PUBLIC_READ = env.bool("XCEWEB_PUBLIC_READ", False)
FORCE_SCRIPT_NAME = _url.path or None
ALLOWED_HOSTS = [".localhost", "127.0.0.1", "[::1]"]
if _url.hostname:
    if ":" in _url.hostname:
        ALLOWED_HOSTS.append(f"[{_url.hostname}]")  # An IPv6 address.
    else:
        ALLOWED_HOSTS.append(_url.hostname)
    CSRF_TRUSTED_ORIGINS = [f"{_url.scheme}://{_url.netloc.lower()}"]
    ALLAUTH_TRUSTED_PROXY_COUNT = 1
if _url.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"(^|/)healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
# HSTS for subdomains and preloading bind hosts that are not ours: that is the domain owner's choice.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
SESSION_COOKIE_NAME = "xceweb_session"
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = f"{_url.path}/"
CSRF_FAILURE_VIEW = "scenarios.core.views.forms.holding.csrf_failure"

# The main line of the team's repository. Empty means main, or else master.
MAIN_BRANCH = os.getenv("XCEWEB_MAIN_BRANCH", "").strip()
BRANCHES = os.getenv("XCEWEB_BRANCHES", "").replace(",", " ").split()

GITEA_URL = os.getenv("XCEWEB_GITEA_URL", "").strip().rstrip("/")
GITEA_REPO = os.getenv("XCEWEB_GITEA_REPO", "").strip()
GITEA_TOKEN = os.getenv("XCEWEB_GITEA_TOKEN", "").strip()
GITEA_WEBHOOK_SECRET = os.getenv("XCEWEB_GITEA_WEBHOOK_SECRET", "")
GITEA_CLIENT_ID = os.getenv("XCEWEB_GITEA_CLIENT_ID", "").strip()
GITEA_CLIENT_SECRET = os.getenv("XCEWEB_GITEA_CLIENT_SECRET", "").strip()

SMTP = environment.mail_server(os.getenv("XCEWEB_SMTP_URL", ""))

INSTALLED_APPS = [
    "scenarios",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.humanize",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "django_htmx",
    "template_partials",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "xceweb.middleware.log_requests",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "xceweb.middleware.answer_refusals",
    "xceweb.middleware.shorten_sign_in_redirects",
    "scenarios.core.views.forms.middleware.FormsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.common.CommonMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "xceweb.visitors.admit_visitors",
    "scenarios.core.views.access.AccessMiddleware",
    "xceweb.middleware.InputMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "scenarios.core.views.errors.UserErrorMiddleware",
]
ROOT_URLCONF = "xceweb.urls"
WSGI_APPLICATION = "xceweb.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "scenarios.gitea.views.panels.site_context",
                "scenarios.inbox.views.header.unread",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "scenarios.templatetags.site",
            ],
        },
    }
]
TIME_ZONE = "UTC"
USE_I18N = False

STATIC_URL = f"{_url.path}/static/"
# Ninja is no installed app, or every command would load it. Only the static files of its Swagger page are needed.
STATICFILES_DIRS = [ASSETS_DIR / "static", environment.package_folder("ninja") / "static"]
WHITENOISE_USE_FINDERS = True

DATA_UPLOAD_MAX_MEMORY_SIZE = MAX_FILE_BYTES + MEGABYTE  # The largest input, and the form around it.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 50_000
DATA_UPLOAD_MAX_NUMBER_FILES = 5_000
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}

AUTH_USER_MODEL = "scenarios.User"
AUTHENTICATION_BACKENDS = ["xceweb.sessions.Backend"]
SESSION_ENGINE = "django.contrib.sessions.backends.db"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "xceweb.sign_in.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*", "password2*"]
ACCOUNT_SESSION_REMEMBER = True
SOCIALACCOUNT_ADAPTER = "xceweb.gitea_adapter.GiteaAccountAdapter"
SOCIALACCOUNT_PROVIDERS = gitea_login.provider_settings(GITEA_URL, GITEA_CLIENT_ID, GITEA_CLIENT_SECRET)
if SOCIALACCOUNT_PROVIDERS:
    INSTALLED_APPS.append("allauth.socialaccount.providers.gitea")

LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},  # xceweb.requests has a line for every request.
        "scenarios": {"level": "INFO"},
        "xceweb": {"level": "INFO"},
    },
}
