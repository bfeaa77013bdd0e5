from html.parser import HTMLParser

import model_factories

from sensegraft import Knowledge, Question
from sensegraft.outputs.html import render_answer

MARKUP = '"><script>alert(1)</script><img src=x> {{ 7*7 }}'


class ParsedPage(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.highlights = [], "", []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_endtag(self, tag):
        self.tags.append(f"/{tag}")

    def handle_data(self, data):
        self.text += data
        self.highlights += [data] * (self.tags[-1:] == ["mark"])


def test_user_text_is_escaped_and_linked_words_are_highlighted(encoders):
    reader = model_factories.create_reader(
        encoders(), "links", graph=Knowledge.from_facts([("cow", "<script>x</script>", "farm")])
    )
    question = Question(passage=f"🙂 A cow {MARKUP}", question="<b>?", options=['farm "><img>', "</style>"])
    answer = reader.answer(question, effects=True)
    for html in (render_answer(answer, reader.attention(answer), template="report.html"), answer._repr_html_()):
        page = ParsedPage(html)
        assert not {"script", "img", "b"} & set(page.tags)
        assert question.passage in page.text
        assert page.highlights == ["cow", "farm"]
