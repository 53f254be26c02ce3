c = get_config()  # Jupyter provides it
c.ServerApp.ip = "127.0.0.1"
c.ServerApp.root_dir = "notes"
c.ServerApp.allow_root = True
c.ServerApp.open_browser = False
c.IdentityProvider.token = ""
# Nothing asks another site.
c.LabApp.news_url = None
c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
c.LabApp.extension_manager = "readonly"
