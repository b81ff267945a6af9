"""A blog that is served as WordPress serves one without permalinks: every page is `/` with a query."""

from urllib.parse import parse_qs, urlsplit

from support.mock_server import html, reply
from support.pages import SPACER, page, section

POSTS = {"12": "Feeding pigs", "13": "Grafting apples", "14": "Café cows"}


def post(title):
    return page(
        title,
        SPACER,
        section(f"{title} tools", id="tools"),
        SPACER,
        section(f"{title} costs", id="costs"),
        SPACER,
    )


def serve_blog(handler):
    address = urlsplit(handler.path)
    query = {key: value for key, [value, *_] in parse_qs(address.query).items()}
    if address.path != "/" or query.get("p", "12") not in POSTS:
        reply(404)(handler)
    elif "p" in query:
        html(post(POSTS[query["p"]]))(handler)
    elif "title" in query:
        html(page(query["title"]))(handler)
    else:
        posts = "".join(f'<a href="/?p={number}&utm_source=home">more</a>' for number in POSTS)
        html(page("Diary", posts, '<a href="?title=Caf%C3%A9+%26+co">more</a><a href="?sort=up">sort</a>'))(
            handler
        )


#: The same blog from a static generator. One post is gone, and one section has moved.
STATIC = {
    "index.html": page("Diary"),
    "posts/pigs/index.html": page("Feeding pigs", SPACER, section("Feeding pigs tools", id="kit"), SPACER),
    "money.html": page("Money", SPACER, section("Feeding pigs costs", id="pigs"), SPACER),
    "posts/apples/index.html": post("Grafting apples"),
    "about.html": page("Café & co"),
}
