"""Who is at the browser."""

from pathlib import Path
from typing import NoReturn
from urllib.parse import unquote

import streamlit as st

from core import User, Workspace
from core.contract.access import Roles, SignIn, is_local, local_user

from .links import follow
from .markup import empty_state, escape, run_script, show, tag

SECONDS_BETWEEN_CHECKS = 5
_UNVERIFIED = (
    "Your identity provider does not say that your email address is verified. Verify it there. If the provider never "
    "says so of anyone, and people cannot choose their own addresses, set trust_provider = true under [roles]."
)
_LINK_COOKIE = "winnow_link"
_EXAMPLE = """[auth]
redirect_uri = "https://winnow.example.com/oauth2callback"
cookie_secret = "a long random text"
client_id = "from your identity provider"
client_secret = "from your identity provider"
server_metadata_url = "https://id.example.com/.well-known/openid-configuration"

[roles]
admins = ["you@example.com"]
viewers = ["*@example.com"]"""


def uses_sign_in() -> bool:
    return st.secrets.load_if_toml_exists() and "auth" in st.secrets


def signed_in_user(folder: Path) -> User:
    """Stops the page, with the next step on it, for anyone who may not look."""
    if not uses_sign_in():
        if not is_local(st.get_option("server.address"), st.context.headers.to_dict()):
            _explain_set_up()
        return local_user()
    if not st.user.is_logged_in:
        _offer_sign_in("Use your organisation's account.")
    claims, roles = st.user.to_dict(), Roles.of(st.secrets.get("roles", {}))
    if SignIn.of(claims).is_over:
        _offer_sign_in("Your last sign-in has ended.")
    if (user := roles.user(claims, Workspace(folder).owners())) is None:
        advice = "Ask an admin to add your email address to the viewers, or to a contract's owners."
        empty_state("lock", "You have no access to this workspace", advice if roles.trusts(claims) else _UNVERIFIED)
        st.container(horizontal_alignment="center").button("Sign out", on_click=_sign_out)
        st.stop()
    _resume_link()
    with st.container(key="script_sign_in"):
        _clear_when_over(SignIn.of(claims))
    return user


@st.fragment(run_every=SECONDS_BETWEEN_CHECKS)
def _clear_when_over(sign_in: SignIn) -> None:
    """A tab that nobody touches must not go on showing data."""
    if sign_in.is_over:
        st.rerun()


def _sign_out() -> None:
    SignIn.of(st.user.to_dict()).end()
    st.logout()


def account_menu(user: User) -> None:
    with st.container(key="account"), st.popover(escape(user.name), icon=":material/person:", type="tertiary"):
        may = {
            "admin": "You are an admin: you may decide any card, change contracts, add data and retrain.",
            "owner": "You are an owner: you may decide the cards of the datasets whose contract names you.",
            "viewer": "You are a viewer: you may look, and sensitive columns are masked.",
        }
        show(tag("p", may[user.role]))
        if uses_sign_in():
            st.button("Sign out", icon=":material/logout:", on_click=_sign_out)


def _resume_link() -> None:
    """The identity provider sends everyone back to the home page, so a cookie keeps the link that they came by."""
    if link := st.context.cookies.get(_LINK_COOKIE):
        if not st.session_state.get("resumed"):
            st.session_state["resumed"] = True
            follow(unquote(link))
        run_script(f'document.cookie = "{_LINK_COOKIE}=; max-age=0; path=/";')


def _offer_sign_in(advice: str) -> NoReturn:
    link = 'encodeURIComponent(location.pathname.split("/").pop() + location.search)'
    run_script(f'document.cookie = "{_LINK_COOKIE}=" + {link} + "; max-age=600; path=/; SameSite=Lax";')
    empty_state("lock", "Sign in to Winnow", advice)
    st.container(horizontal_alignment="center").button("Sign in", type="primary", on_click=st.login)
    st.stop()


def _explain_set_up() -> NoReturn:
    advice = (
        "Other machines can reach this dashboard, so it shows no data until people sign in. Put these settings in "
        ".streamlit/secrets.toml, in the folder where you start it, and start it again. To work alone, bind it to "
        "127.0.0.1 and open it there."
    )
    empty_state("shield_lock", "Set up sign-in first", advice)
    st.container(horizontal_alignment="center").code(_EXAMPLE, "toml", width=720)
    st.stop()
