import streamlit

streamlit.title("Guest list")
with streamlit.form("guest"):
    guest = streamlit.text_input("Guest")
    if streamlit.form_submit_button("Add guest"):
        with open("guests.txt", "a") as guests:
            print(guest, file=guests)
        streamlit.success(f"Added {guest}")
