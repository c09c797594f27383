# A Ray cluster on your own machines. See docs/ray.md; on one machine, `wakeline up` needs none of this.
#
#   ray up --disable-usage-stats cluster.yaml
#   wakeline up --address 192.0.2.10:6379      # on the machine that holds the store
cluster_name: wakeline

provider:
  type: local
  # Replace these examples.
  head_ip: 192.0.2.10
  worker_ips: [192.0.2.11, 192.0.2.12]

auth:
  ssh_user: wakeline

# Every machine needs the same versions of Python, Ray and Wakeline. The launcher copies the token to each.
setup_commands:
  - wakeline --version

# The launcher's own commands would first end every other Ray on the machine, and would contact outside addresses:
# - Even with statistics off, the head posts one report to say so. Here it goes to a closed port on loopback.
# - It asks the cloud metadata address where it runs, unless ~/ray_bootstrap_config.yaml exists. The launcher writes it.
head_start_ray_commands:
  - >-
    RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9
    ray start --head --port=6379 --include-dashboard=false --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - >-
    RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0
    ray start --address=$RAY_HEAD_IP:6379
