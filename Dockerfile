FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json tsconfig.json ./
RUN npm ci --ignore-scripts --omit=optional
COPY src src
RUN npm run build && npm prune --ignore-scripts --omit=dev --omit=optional

FROM node:24-bookworm-slim
# The private database's files are of this major version, so it changes only with an upgrade step.
RUN apt-get update \
  && apt-get install -y --no-install-recommends postgresql-common tini \
  && echo 'create_main_cluster = false' >>/etc/postgresql-common/createcluster.conf \
  && apt-get install -y --no-install-recommends postgresql-15 \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node -m 700 /data
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY migrations migrations
RUN ln -s /app/dist/cli.js /usr/local/bin/casebook

ENV NODE_ENV=production HOST=0.0.0.0 PORT=8080 CASEBOOK_DATA_DIR=/data
USER node
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/readyz`).then((r) => process.exit(+!r.ok), () => process.exit(1))"]
# tini passes signals on, and reaps the processes that a killed Postgres leaves.
ENTRYPOINT ["tini", "--", "casebook"]
CMD ["serve"]
