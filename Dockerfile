# A tfwave worker. Add what your checks and credentials need, such as a cloud's CLI, in an image built from this one.
FROM mambaorg/micromamba:2 AS engines
# Use the releases that your stacks are planned with today.
ARG TERRAFORM_VERSION=1.15.5
ARG OPENTOFU_VERSION=1.11.5
RUN micromamba create -y -p /tmp/engines -c conda-forge terraform=${TERRAFORM_VERSION} opentofu=${OPENTOFU_VERSION}

FROM node:24-bookworm-slim AS build
WORKDIR /opt/tfwave
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
# The owner of the mounted repository: git refuses another user's, and ssh-keygen needs the account to exist.
ARG WORKER_UID=1000
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git openssh-client \
  && rm -rf /var/lib/apt/lists/* \
  && usermod --non-unique --uid ${WORKER_UID} node \
  && install -d -o node -m 0700 /var/lib/tfwave \
  && ln -s /opt/tfwave/dist/client/cli/main.js /usr/local/bin/tfwave
COPY --from=engines /tmp/engines/bin/terraform /tmp/engines/bin/tofu /usr/local/bin/
COPY --from=build /opt/tfwave /opt/tfwave
USER node
ENV TFWAVE_HOME=/var/lib/tfwave
VOLUME /var/lib/tfwave
ENTRYPOINT ["tfwave"]
CMD ["worker"]
