import random

import gradio


def answer(question, _history):
    """Keeps the question, and streams other words each time, as a model would."""
    with open("questions.txt", "a") as questions:
        print(question, file=questions)
    words = random.choices(["pack", "light", "boots", "rain", "likely"], k=random.randint(4, 12)) + ["Anything else?"]
    for count in range(len(words)):
        yield " ".join(words[: count + 1])


gradio.ChatInterface(answer, title="Trip helper").launch(server_name="127.0.0.1")
