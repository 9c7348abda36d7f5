shop:
  target: freshet
  outputs:
    freshet:
      type: postgres
      host: 127.0.0.1
      port: "{{ env_var('FRESHET_PORT') | as_number }}"
      user: freshet
      password: ""
      dbname: freshet
      schema: analytics
      threads: 4
