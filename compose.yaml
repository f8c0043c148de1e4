# A Postgres for trying the examples, reachable from this machine only:
#
#   docker compose up --detach --wait
#   go run ./examples/signups --database.url 'postgres://upspout:local-only@127.0.0.1:5432/upspout?sslmode=disable'
services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: upspout
      POSTGRES_PASSWORD: local-only
      POSTGRES_DB: upspout
    ports:
      - "127.0.0.1:5432:5432"
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=upspout]
      interval: 1s
      retries: 60

volumes:
  postgres:
