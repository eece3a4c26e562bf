"""Programs to explore, and ways to work an explorer on a page."""

from playwright.sync_api import expect

CONVOLUTION = """
func.func @conv(%image: !torch.vtensor<[1,2,5,5],f32>, %kernel: !torch.vtensor<[3,2,3,3],f32>)
    -> !torch.vtensor<[1,3,3,3],f32> {
  %none = torch.constant.none
  %false = torch.constant.bool false
  %0 = torch.constant.int 0
  %1 = torch.constant.int 1
  %ones = torch.prim.ListConstruct %1, %1 : (!torch.int, !torch.int) -> !torch.list<int>
  %zeros = torch.prim.ListConstruct %0, %0 : (!torch.int, !torch.int) -> !torch.list<int>
  %y = torch.aten.convolution %image, %kernel, %none, %ones, %zeros, %ones, %false, %zeros, %1
    : !torch.vtensor<[1,2,5,5],f32>, !torch.vtensor<[3,2,3,3],f32>, !torch.none, !torch.list<int>, !torch.list<int>,
      !torch.list<int>, !torch.bool, !torch.list<int>, !torch.int -> !torch.vtensor<[1,3,3,3],f32>
  return %y : !torch.vtensor<[1,3,3,3],f32>
}
"""


def settled(explorer):
    expect(explorer).to_have_attribute("aria-busy", "false")


def show(explorer, view):
    explorer.locator(f'[role="tab"][data-view="{view}"]').click()
    settled(explorer)
